// The feature by which agents tell and ask their owner things. Neither leaves Postern.
#pragma once

#include "gateway/features/mail/mail.hpp"

namespace postern {

// What the two kinds share. Their words are an agent's, and so perhaps a stranger's.
class WordsKind : public ActionKind {
 public:
  WordsKind(const char* stored_as, web::KindLabels called, Core& core, Mailboxes& mailboxes)
      : ActionKind(stored_as, called), core_(core), mailboxes_(mailboxes) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void report(const Action& action, Call& call, json::object& result) override;
  void update_row(const Action& action, web::ItemView& row) const override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
};

class Questions : public Feature {
 public:
  static constexpr const char* kMessage = "message";
  static constexpr const char* kQuestion = "question";

  Questions(Core& core, Outbox& outbox, Mail& mail) : core_(core), outbox_(outbox), mail_(mail) {}

  Declarations declare() override;

  Action answer(const Actor& actor, std::string_view id, std::string_view text);
  // Takes a message out of the queue.
  void mark_read(const Action& action);

 private:
  Core& core_;
  Outbox& outbox_;
  Mail& mail_;
  WordsKind messages_{kMessage, {.name = "Message", .done = "Told"}, core_, mail_.mailboxes};
  WordsKind questions_{kQuestion, {.name = "Question", .done = "Answered"}, core_, mail_.mailboxes};
};

// The action of a call of owner_tell or owner_ask.
Action propose_words(Call& call, const AgentMail& mail, std::string_view kind);

namespace tools {
std::vector<Tool> questions(const AgentMail& mail);
}  // namespace tools

namespace store {
struct UnreadMessage {
  std::string id;
  std::int64_t number = 0;
  bool urgent = false;
  Time created;
};
// The urgent first, and then the oldest.
std::vector<UnreadMessage> unread_messages(sql::Connection& db, std::int64_t user_id);
}  // namespace store

}  // namespace postern
