#include "tests/unit/connectors/mailboxes/graph_account.hpp"

#include <array>

namespace postern::test::suite {

using namespace connectors;

json::object GraphAccount::in_outlook(const json::object& wish) const {
  return stored_object(cloud_.steer("graph-mail/" + address_, wish));
}

json::object GraphAccount::steer(const json::object& changes) const {
  return stored_object(cloud_.steer("graph/" + address_, changes));
}

void GraphAccount::fault(const json::object& one) const {
  steer({{"faults", json::array(1, json::value(one))}});
}

Strings GraphAccount::take_log() const { return strings_at(steer({{"clear_log", true}}), "log"); }

void GraphAccount::deliver_at(const std::string& bytes, Time arrived) {
  in_outlook({{"deliver", to_array({bytes})}, {"arrived", rfc3339(arrived)}});
}

void GraphAccount::deliver(const std::string& bytes) {
  in_outlook({{"deliver", to_array({bytes})}});
}

Subjects GraphAccount::inspect(Role role) {
  // In the order of Role.
  constexpr std::array kNames{"",        "inbox",     "sentitems",   "drafts",
                              "archive", "junkemail", "deleteditems"};
  const auto told = in_outlook({{"folder", kNames.at(static_cast<std::size_t>(role))}});
  Subjects all;
  for (const auto& item : array_at(told, "mails")) {
    const auto& held = item.as_object();
    auto& flags = all[subject_of(text_at(held, "raw"))];
    if (flag_at(held, "read")) flags |= kSeen;
    if (flag_at(held, "flagged")) flags |= kFlagged;
    if (flag_at(held, "draft")) flags |= kDraft;
  }
  return all;
}

void GraphAccount::change(const std::string& subject, Change what) {
  json::object wish{{"change", cat("Subject: ", subject, '\r')}};
  if (what == Change::read) wish["read"] = true;
  if (what == Change::trash) wish["move"] = "deleteditems";
  if (what == Change::destroy) wish["delete"] = true;
  in_outlook(wish);
}

std::vector<SentMail> GraphAccount::sent() {
  const auto told = in_outlook({});
  std::vector<SentMail> all;
  for (const auto& item : array_at(told, "sent")) {
    const auto& one = item.as_object();
    all.push_back({text_at(one, "mail_from"), strings_at(one, "rcpt_to"), {}, text_at(one, "raw")});
  }
  return all;
}

void GraphAccount::suffer(Fault kind) {
  const auto* name = kind == Fault::busy      ? "throttle"
                     : kind == Fault::refuses ? "refuse"
                                              : "hang-up-after";
  fault({{"kind", name},
         {"match", "sendMail"},
         {"seconds", 120},
         {"status", 400},
         {"code", "ErrorInvalidRecipients"}});
}

INSTANTIATE_TEST_SUITE_P(Microsoft, EveryMailbox,
                         testing::Values(Maker<Backend>{
                             "graph", [] { return std::make_unique<GraphAccount>(); }}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Microsoft, EverySender,
                         testing::Values(Maker<Sender>{
                             "graph", [] { return std::make_unique<GraphAccount>(); }}),
                         testing::PrintToStringParamName());

}  // namespace postern::test::suite
