// What the dashboard's pages show, as plain values. Every string is text, never markup, and most
// were written by a stranger or an agent.
#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "policy/values/severity.hpp"
#include "web/markup/html.hpp"
#include "web/markup/url.hpp"

namespace postern::web {

// Seconds since 1970.
using Moment = std::int64_t;

struct PersonView {
  std::string name;
  std::string address;         // In full, with the domain in punycode.
  std::string unicode_domain;  // Set where it differs.
  std::string remark;          // Postern's own words, such as "first mail to this address".
};

struct FileView {
  std::string id;
  std::string filename;
  std::string content_type;
  std::uint64_t size = 0;
  std::string text;  // Its start, if it has any.
};

// A mail of the mailbox.
struct ReceivedView {
  std::vector<PersonView> from, to, cc;
  std::string subject;
  Moment date = 0;
  std::string text;
  std::vector<std::string> notes;
  std::string hidden_text;
};

// A mail that would leave, read back from its final bytes and envelope.
struct MailCard {
  std::string account;
  PersonView from;
  std::vector<PersonView> to, cc, bcc;
  std::string subject;
  std::string text;
  std::size_t own_bytes = std::string::npos;  // Postern added the rest, and nobody has changed it.
  std::size_t quotation_at =
      std::string::npos;  // Where the part of that begins which may be folded.
  std::vector<FileView> files;
  bool forwards = false;  // Whether `original` is forwarded, not answered.
  std::optional<ReceivedView> original;
  bool original_missing = false;  // It answers a mail that is no longer in the mailbox.
  bool only_filed = false;        // The account has no SMTP server, so it is only put in Sent.
  bool formatted = false;         // It has an HTML part.
  std::optional<Moment> send_at;
  std::vector<std::string> remote;   // What a forwarded mail's HTML loads,
  std::string hidden_text;           // and what it hides.
  std::vector<ReceivedView> thread;  // The others of the original's thread, the latest first.
  std::size_t thread_left_out = 0;
};

// Anything else, in Postern's own words.
struct PlainCard {
  std::vector<std::string> lines;
};

// An agent's words to its owner: a message, a question or a proposed memory.
struct WordsCard {
  std::string heading;
  std::string text;    // The agent's.
  std::string remark;  // Who may have shaped them, or will learn them.
  std::string mail_heading;
  std::optional<ReceivedView> mail;
  std::vector<std::string> choices;  // The agent's too.
  bool asks = false;
};

struct Warning {
  Severity level = Severity::note;
  std::string text;
  std::string code, about;  // As in policy::Warning.
};

// What lists and cards call a kind of action, and two of its states.
struct KindLabels {
  std::string_view name;
  std::string_view under_way = "In progress";
  std::string_view done = "Done";
  std::string_view amiss = "Answered with an error";
};

// What a card says of itself in a list.
struct LineView {
  std::string heading;  // "Reply", "Cancelled event", …
  std::string name;     // Of the first recipient.
  std::string excerpt;
  std::optional<Warning> worst;
  std::string thread, original;  // The ids of the conversation and of the mail that it answers.
};

// One row of a list.
struct ItemView {
  std::string id;
  bool draft = false;
  std::string kind;   // "mail", …
  std::string state;  // An action's state; for a draft: "draft", "discarded", "sent" or "gone".
  std::string agent;  // The token's name.
  std::string title;  // A mail's subject.
  std::vector<std::string> recipients;
  Moment created = 0;
  Moment updated = 0;
  KindLabels labels;
  bool by_owner = false;  // It is the owner's own doing, such as an undo.
  bool troubled = false;  // It is not going as the owner expects.
  bool amiss = false;     // It was carried out, and the other side refused it.
  std::string problem;    // Of one that is troubled.
  LineView line;
  std::string news;                     // What has overtaken it, in Postern's words,
  std::string newer_id;                 // and the action that has, if one has.
  std::optional<Moment> scheduled;      // It is approved, and waits for this time.
  bool unread = false, urgent = false;  // Of a message.
};

struct StepView {
  std::string label;
  std::string state;  // "waiting", "running", "done", "failed" or "unknown".
};

// How the owner's version differs from the agent's.
struct EditView {
  struct Piece {
    enum Kind { same, removed, added };
    Kind kind = same;
    std::string text;
  };
  std::vector<std::string> lines;    // On recipients and attachments.
  std::vector<Piece> subject, text;  // Empty where nothing changed.
};

// An action or a draft as the owner types it.
struct EditForm {
  struct Field {
    enum Type { line, text, folded_text, day, time };
    std::string name, label, value;
    Type type = line;
  };
  std::vector<Field> fields;
  bool takes_files = false;
  std::vector<FileView> files;
  std::vector<std::string> dropped;  // The ids of the files that are to go.
  std::string error;
  std::string error_field;  // Empty if the mistake is in none.
};

struct Frame;
struct CardView;

// The middle of a card: any view for which a page declares content_of(frame, card, view).
class CardContent {
 public:
  CardContent() = default;
  template <class View>
  CardContent(View view)
      : view_(std::move(view)),
        draw_([](const Frame& frame, const CardView& card, const std::any& held) {
          return content_of(frame, card, std::any_cast<const View&>(held));
        }) {}

  // Null if it is another view.
  template <class View>
  const View* get_if() const {
    return std::any_cast<View>(&view_);
  }
  // Throws if it is.
  template <class View>
  const View& get() const {
    return std::any_cast<const View&>(view_);
  }
  Html draw(const Frame& frame, const CardView& card) const { return draw_(frame, card, view_); }

 private:
  std::any view_;
  std::function<Html(const Frame&, const CardView&, const std::any&)> draw_;
};

Html content_of(const Frame& frame, const CardView& view, const MailCard& mail);
Html content_of(const Frame& frame, const CardView& view, const PlainCard& plain);
Html content_of(const Frame& frame, const CardView& view, const WordsCard& words);

// One of several ways to approve.
struct ChoiceView {
  std::string value, label;
};

struct CardView {
  ItemView item;
  std::string digest;

  std::string reason;   // The agent's voice, unverified.
  std::string note;     // The owner's voice.
  std::string problem;  // Why it failed, waits for a retry, or is unknown.
  std::optional<Moment> expires;
  std::optional<Moment> next_try;
  std::vector<Warning> warnings;  // The worst first.
  std::string error;              // Why the owner's last step on this card did nothing.
  std::string warnings_seen;      // Names those that a form of this card has shown.
  std::vector<std::string> remarks, file_texts;  // From the evidence, for its recipients and files.
  std::vector<StepView> steps;
  CardContent content;
  bool can_undo = false;    // A finished mailbox change that can still be taken back.
  std::string consequence;  // What the approving button says, where the kind has words of its own.
  std::vector<ChoiceView> choices;  // In its place. The first is the usual one.
  std::int64_t version = 1;
  std::optional<EditView> edit;
  std::optional<Moment> leaves;  // When an approval that can still be taken back takes effect.
  std::string finding;           // What Postern found when it looked into an unknown outcome.
  std::string standing;          // Where it stands, if its state alone would mislead.
  std::string waits_for;         // Why an approved action has not been tried.
  bool was_approved = false;
  bool settled = false;  // Its outcome is the owner's word.
  bool can_retry = false;
  bool can_redo = false;           // A note can start its run again.
  std::string unreleased;          // Why no standing approval released it.
  std::string rejection;           // Of a rejection that can still be undone: its batch.
  std::optional<EditForm> editor;  // Set if it can be edited.
  bool editing = false;
  bool withheld = false;      // A draft that was kept out of the Drafts folder.
  bool run_by_owner = false;  // Once approved, it waits for a command of theirs.
};

// A line with a link, about something that needs no decision.
struct AsideView {
  std::string words;
  LocalUrl url;
};

struct AlertView {
  std::string words;
  std::optional<AsideView> remedy = {};
};

// What every page of a session has around it.
struct Frame {
  std::string base;  // The session's path prefix, such as "/s/3f9a…", with no final slash.
  std::string csrf;
  std::string user;
  Moment now = 0;
  // Of the owner's time zone at that moment, in seconds.
  std::function<int(Moment)> utc_offset = [](Moment) { return 0; };
  std::size_t waiting = 0;
  std::size_t drafts = 0;
  std::string stamp;              // Changes when the lists do; GET base/stamp gives the newest.
  std::string notice;             // What just happened.
  std::vector<AlertView> alerts;  // An account that cannot sync, a paused user.
  std::optional<AsideView> next_step;  // It follows the notice.
  bool admin = false;
  bool paused = false;
  bool approves_by_passkey = false;
};

enum class Section { queue, drafts, history, hidden, agents, activity, settings };

// A decision that can still be taken back.
struct UndoView {
  std::string words;      // "Rejected 3 actions"
  std::string subject;    // An agent's words.
  std::string action_id;  // Of an approval. Or else
  std::string batch;      // of a rejection.
  Moment until = 0;
};

// All that one agent has waiting, listed or not.
struct GroupView {
  std::size_t count = 0;
  std::string selector;
};

struct ListView {
  Section section = Section::queue;
  std::vector<ItemView> items;
  std::string older;  // The `before` value of the next page, if there is one.
  std::optional<CardView> card;
  bool card_requested = false;     // The URL names the card, so a phone shows it and not the list.
  std::vector<UndoView> undoable;  // The latest first.
  // Of the queue, which is listed a page at a time:
  std::size_t skipped = 0, left_out = 0;    // Before and after these items.
  std::map<std::string, GroupView> groups;  // By the agent's name.
  std::vector<AsideView> asides;
  std::string query, state, kind;  // What the history is narrowed to.
  std::vector<ChoiceView> kinds;
};

// The mails in which one-time codes or sign-in links were hidden from agents.
struct HiddenView {
  struct Row {
    PersonView from;
    std::string subject;
    Moment date = 0;
    std::vector<std::string> values;  // What was hidden.
  };
  std::vector<Row> rows;
  std::string older;  // The `before` value of the next page, if there is one.
};

}  // namespace postern::web
