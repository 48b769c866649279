#include "gateway/core/egress/sender.hpp"

#include "connectors/graph/mail.hpp"

namespace postern {
namespace {

using connectors::Envelope;
using connectors::Submitted;
using Commit = std::function<void()>;

class SmtpSender : public Sender {
  void log_in(const Unsealer& secrets, const Account& account) const override {
    connectors::check_smtp(secrets.login(account, connectors::Protocol::smtp));
  }
  Submitted submit(const Unsealer& secrets, const Account& account, const Envelope& envelope,
                   std::string_view message, const Commit& commit) const override {
    return connectors::submit_smtp(secrets.login(account, connectors::Protocol::smtp), envelope,
                                   message, commit);
  }
};

class GraphSender : public Sender {
  bool always_files_copy() const override { return true; }
  std::optional<Error> size_refusal(std::size_t bytes) const override {
    return connectors::graph_size_refusal(bytes);
  }
  // Exchange does not pass a mail on untouched, and the card must not suggest that it does.
  std::vector<policy::Warning> caveats(const Account& account,
                                       std::string_view from) const override {
    std::vector<policy::Warning> all;
    if (!iequals(from, account.address)) {
      all.push_back({Severity::caution, "alias",
                     cat("Microsoft may show ", account.address,
                         " as the sender, in place of the alias ", from, '.')});
    }
    all.push_back({Severity::note, "encoded_anew",
                   "Microsoft may encode this mail anew, and show the sender's name as your "
                   "account there has it."});
    return all;
  }
  std::string_view no_copy_words(bool /*postern_files_copy*/) const override {
    return "No copy is in Sent yet. Microsoft files what it sends, but may take some minutes. If "
           "none comes, it most likely did not leave.";
  }
  Submitted submit(const Unsealer& secrets, const Account& account, const Envelope& envelope,
                   std::string_view message, const Commit& commit) const override {
    return connectors::submit_graph(secrets.graph_login(account), envelope, message, commit);
  }
};

class NoSender : public Sender {
  bool delivers() const override { return false; }
  Submitted submit(const Unsealer&, const Account&, const Envelope&, std::string_view,
                   const Commit&) const override {
    return {connectors::Delivery::refused, "The account no longer has an SMTP server."};
  }
};

}  // namespace

const Sender& Sender::of(const Account& account) {
  static const GraphSender graph;
  static const SmtpSender smtp;
  static const NoSender none;
  if (account.api() == MailApi::graph) return graph;
  if (account.smtp.empty()) return none;
  return smtp;
}

std::string_view Sender::no_copy_words(bool postern_files_copy) const {
  return postern_files_copy ? "No copy is in Sent. That proves nothing, since this server is not "
                              "known to file one."
                            : "No copy is in Sent, though this server files what it sends. It most "
                              "likely did not leave.";
}

}  // namespace postern
