#include "gateway/features/questions/questions.hpp"

#include "gateway/base/rows.hpp"
#include "gateway/features/registry/lines.hpp"
#include "policy/prose.hpp"
#include "policy/values/unicode.hpp"
#include "policy/wording.hpp"

namespace postern {
namespace {

constexpr int kWordsADay = 50;
constexpr int kWordsARun = 3;
constexpr std::size_t kLongestChoice = 120;

store::UnreadMessage read_unread(const sql::Rows& row) {
  return {row.text(0), row.integer(1), row.integer(2) != 0, row.time(3)};
}

// Who could have steered the agent, and who could learn an answer.
std::string remark_on(const Caller& author, bool is_question) {
  const auto& run = author.authority.confinement;
  if (!run) {
    return is_question
               ? "Only this agent gets your answer. It may repeat it to anyone it can write to."
               : "Any mail that the agent has read may have shaped these words.";
  }
  if (!is_question)
    return "The sender of the mail that started this run may have shaped these words.";
  return cat("Only this run gets your answer. It can write to ",
             run->audience.empty() ? "nobody" : policy::listed(run->audience),
             ", and its reply will wait for you.");
}

}  // namespace

std::vector<store::UnreadMessage> store::unread_messages(sql::Connection& db,
                                                         std::int64_t user_id) {
  return all(db.query("SELECT m.id, number, urgent, created FROM unread_messages m CROSS JOIN "
                      "actions a ON a.id = m.id "
                      "WHERE m.user_id = ? AND state = 'done' ORDER BY urgent DESC, number",
                      user_id),
             read_unread);
}

Action propose_words(Call& call, const AgentMail& mail, std::string_view kind) {
  if (auto earlier = call.repeated()) return std::move(*earlier);
  const auto& caller = call.caller;
  const auto& run = caller.authority.confinement;
  const std::string text(trim(text_at(call.args, "text")));
  if (text.empty()) throw invalid("`text` is empty. Say it in a sentence or two.");
  const auto choices = strings_at(call.args, "choices");
  for (const auto& choice : choices) {
    if (trim(choice).empty() || choice.size() > kLongestChoice ||
        reveal_invisible(choice, "") != choice)
      throw invalid(cat("Each of `choices` is one line of at most ", kLongestChoice, " bytes."));
  }
  auto about = text_at(call.args, "about_id");
  if (!about.empty()) require_mail(mail.view(call), about);
  // Whatever it says that it is about, its owner must see who started it.
  if (run) about = run->mail_id;
  if (!about.empty()) call.record.ids.push_back(about);
  const bool asks = kind == Questions::kQuestion;
  const bool urgent = flag_at(call.args, "urgent");
  const json::object payload{
      {"words", text}, {"about", about}, {"urgent", urgent}, {"choices", to_array(choices)}};
  const auto quota =
      quota_by_run(caller, "may_tell", "messages and questions", kWordsADay, kWordsARun);
  Proposal proposal{
      .kind = std::string(kind),
      .account_id = run ? mail.account_id(call, run->account) : 0,
      .content = {.title = run && !run->audience.empty() ? cat("About ", run->audience.front())
                                                         : "For you",
                  .payload = to_text(payload)},
      .also = [&](Tx& tx, const Action& made) { quota.spend(tx, caller, made.created); },
      .run_by_its_call = true};
  if (!asks) proposal.content.steps = {{"Show it in the queue"}};
  // What a trial has waiting is withdrawn at its end.
  const bool waits = asks || (run && run->trial);
  const auto action = call.propose({waits ? policy::Verdict::hold : policy::Verdict::allow,
                                    "may_tell", "It waits for your answer."},
                                   std::move(proposal));
  call.run_now(action);
  return call.find_action(action.id);
}

policy::Decision WordsKind::recheck(const Caller& caller, const Content& /*content*/) {
  return policy::has(caller.authority, policy::Ability::tell)
             ? policy::Decision{policy::Verdict::allow, "may_tell", "It stays within Postern."}
             : policy::deny(caller.authority, "may_tell", "This token may not write to its owner.");
}

Outcome WordsKind::run(const ApprovedStep& step) {
  core_.db.write([&](Tx& tx) {
    tx.db.run("INSERT OR IGNORE INTO unread_messages VALUES (?, ?, ?)", step.action().id,
              step.action().user_id, flag_at(stored_object(step.content().payload), "urgent"));
  });
  return {};
}

void WordsKind::draw(const Action& action, const Content& content, web::CardView& card) {
  const auto payload = stored_object(content.payload);
  const auto author = load_caller(*core_.db.read(), action.token_id, action.created).value();
  const bool asks = name == Questions::kQuestion;
  web::WordsCard words{.heading = asks ? "The agent asks" : "The agent says",
                       .text = text_at(payload, "words"),
                       .remark = remark_on(author, asks),
                       .mail_heading = author.authority.confinement
                                           ? "The mail that started its run"
                                           : "The mail it is about",
                       .choices = strings_at(payload, "choices"),
                       .asks = asks};
  const auto about = text_at(payload, "about");
  if (const auto mail =
          about.empty() ? std::nullopt : mailboxes_.owner_view(action.user_id).read(about)) {
    words.mail = received_view(*mail);
  } else if (author.authority.confinement) {
    words.remark = cat(words.remark, " That mail is gone. On it were: ",
                       policy::listed(author.authority.confinement->audience), ".");
  }
  if (!policy::LinkFinder(words.text).next().empty() &&
      (action.state == State::held || card.item.unread))
    card.warnings.push_back(
        {Severity::caution, "It holds a link, which a stranger may have chosen."});
  if (action.state == State::done)
    card.standing = asks ? "You answered this." : card.item.unread ? "" : "You have read this.";
  card.steps.clear();
  card.item.line = {.heading = std::string(labels.name), .excerpt = excerpt_of(words.text)};
  card.content = std::move(words);
}

void WordsKind::report(const Action& action, Call& /*call*/, json::object& result) {
  if (name == Questions::kMessage) {
    if (action.state == State::done) result["message"] = "It is in the owner's queue.";
  } else if (action.state == State::held) {
    result["message"] =
        "Waiting for the owner's answer. An automation's run should end now: the answer starts it "
        "again.";
  } else if (action.state == State::done) {
    result.erase("note");
    result["answer"] = action.note;
    result["message"] = "The owner has answered.";
  }
}

void WordsKind::update_row(const Action& action, web::ItemView& row) const {
  if (name != Questions::kMessage) return;
  const auto db = core_.db.read();
  const auto urgent = db->integer("SELECT urgent FROM unread_messages WHERE id = ?", action.id);
  row.unread = urgent.has_value();
  row.urgent = urgent == 1;
  row.line.excerpt = excerpt_of(text_at(stored_object(store::payload_of(*db, action)), "words"));
}

Action Questions::answer(const Actor& actor, std::string_view id, std::string_view text) {
  if (outbox_.find(actor, id).kind != kQuestion)
    throw invalid("That action is no question. Approve or reject it.");
  Outbox::check_note(text);
  auto typed = repair_utf8(trim(text));
  std::erase_if(typed, [](char c) { return c == '\r' || c == '\0'; });
  if (typed.empty())
    throw Error(Code::conflict, "The answer is empty. Write one, or reject the question.");
  return outbox_.answer(actor, id, typed);
}

void Questions::mark_read(const Action& action) {
  core_.db.write([&](Tx& tx) {
    tx.db.run("DELETE FROM unread_messages WHERE id = ?", action.id);
    core_.notify_after(tx, action.user_id);
  });
}

Declarations Questions::declare() {
  return {tools::questions(mail_.for_agents), {&messages_, &questions_}};
}

}  // namespace postern
