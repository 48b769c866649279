// A new mailbox in the double of Microsoft Graph.
#pragma once

#include "connectors/graph/mail.hpp"
#include "tests/support/cloud.hpp"
#include "tests/unit/connectors/mailboxes/mailbox_suite.hpp"

namespace postern::test::suite {

class GraphAccount final : public Backend, public Sender {
 public:
  std::unique_ptr<connectors::Mailbox> open() override {
    return connectors::open_graph_mailbox(login);
  }
  void deliver_at(const std::string& bytes, Time arrived) override;
  void deliver(const std::string& bytes) override;
  Subjects inspect(Role role) override;
  void change(const std::string& subject, Change what) override;

  std::string address() const override { return address_; }
  connectors::Submitted submit(const connectors::Envelope& envelope, std::string_view message,
                               const std::function<void()>& before_commit) override {
    return connectors::submit_graph(login, envelope, message, before_commit);
  }
  std::vector<SentMail> sent() override;
  void suffer(Fault kind) override;

  // See tests/lab/cloud_lab/graph_mail_store.py.
  json::object in_outlook(const json::object& wish) const;
  // See tests/lab/cloud_lab/graph.py.
  json::object steer(const json::object& changes = {}) const;
  void fault(const json::object& one) const;
  // The requests since the last call.
  Strings take_log() const;

 private:
  Cloud& cloud_ = Cloud::shared();
  const std::string address_ = Lab::shared().new_user();

 public:
  connectors::GraphLogin login{cloud_.setting("url") + "/v1.0", address_,
                               cloud_.bearer(address_, "User.Read Mail.ReadWrite Mail.Send"),
                               cloud_.ca_pem()};
};

}  // namespace postern::test::suite
