// What the dashboard's pages show, as plain values. Every string is text, never markup, and most
// were written by a stranger or an agent.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "web/views/calendar.hpp"
#include "web/views/diff.hpp"
#include "web/views/http.hpp"
#include "web/views/people.hpp"

namespace postern::web {

struct FileView {
  std::string id;
  std::string filename;
  std::string content_type;
  std::uint64_t size = 0;
};

// A mail of the mailbox.
struct ReceivedView {
  std::vector<PersonView> from, to, cc;
  std::string subject;
  Moment date = 0;
  std::string text;
  std::vector<std::string> notes;
};

// A mail that would leave, read back from its final bytes and envelope.
struct MailCard {
  std::string account;
  PersonView from;
  std::vector<PersonView> to, cc, bcc;
  std::string subject;
  std::string text;
  std::vector<FileView> files;
  bool forwards = false;  // Whether `original` is forwarded, not answered.
  std::optional<ReceivedView> original;
  bool original_missing = false;     // It answers a mail that is no longer in the mailbox.
  bool only_filed = false;           // The account has no SMTP server, so it is only put in Sent.
  std::vector<ReceivedView> thread;  // The others of the original's thread, the latest first.
  std::size_t thread_left_out = 0;
};

// Anything else, in Postern's own words.
struct PlainCard {
  std::vector<std::string> lines;
};

struct Warning {
  enum class Level { note, caution, danger };
  Level level = Level::note;
  std::string text;
};

// One line of a list.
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
  bool only_filed = false;  // As in MailCard, so that a list does not call such a mail sent.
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

struct CardView {
  ItemView item;
  std::string digest;
  std::string why_held;  // Postern's voice.
  std::string reason;    // The agent's voice, unverified.
  std::string note;      // The owner's voice.
  std::string problem;   // Why it failed, waits for a retry, or is unknown.
  std::optional<Moment> expires;
  std::optional<Moment> next_try;
  std::vector<Warning> warnings;  // The worst first.
  std::vector<StepView> steps;
  std::variant<MailCard, PlainCard, CalendarCard, HttpCard, DiffCard> content;
  bool can_undo = false;    // A finished mailbox change that can still be taken back.
  std::string consequence;  // What the approving button says, where the kind has words of its own.
  std::int64_t version = 1;
  std::optional<EditView> edit;
  std::optional<Moment> leaves;  // When an approval that can still be taken back takes effect.
  std::string finding;           // What Postern found when it looked into an unknown outcome.
  bool run_by_owner = false;     // Once approved, it waits for a command of theirs.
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
  std::string stamp;                // Changes when the lists do; GET base/stamp gives the newest.
  std::string notice;               // What just happened.
  std::vector<std::string> alerts;  // An account that cannot sync, a paused user.
  bool admin = false;
  bool paused = false;
  bool approves_by_passkey = false;
  bool stayed_on_card = false;  // The notice is of an approval, which can still be undone here.
};

enum class Section { queue, drafts, history, hidden, agents, activity, settings };

struct ListView {
  Section section = Section::queue;
  std::vector<ItemView> items;
  std::string older;  // The `before` value of the next page, if there is one.
  std::optional<CardView> card;
  bool card_requested = false;  // The URL names the card, so a phone shows it and not the list.
  std::size_t left_out = 0;     // Of a queue too long to list.
};

// A held mail as the owner types it.
struct EditForm {
  ItemView item;
  std::string digest;  // Of the version that is being edited.
  std::string to, cc, bcc, subject, text;
  std::vector<FileView> files;
  std::vector<std::string> dropped;  // The ids of the files that are to go.
  std::string error;
  std::string error_field;  // Empty if the mistake is in none.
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
