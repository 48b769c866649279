// The language of searches, which follows Gmail's. The agent supplies the text, and any text is a
// query: what is not understood is searched as words, and named in a note.
#pragma once

#include "gateway/features/mail/mirror/index/terms.hpp"
#include "gateway/features/mail/mirror/view.hpp"

namespace postern::mirror {

// A condition on a message.
struct Clause {
  enum Type {
    all,      // Of its parts. Without any, every message.
    any,      // Without parts, no message.
    negated,  // Its one part.
    words,
    from,
    to,  // Or Cc.
    cc,
    folder,
    label,
    unread,
    read,
    flagged,
    bulk,
    needs_reply,
    awaiting_reply,
    attachment,
    secret,
    bounce,
    since,
    before,
  };
  Type type = all;
  std::vector<Clause> parts;
  std::string text;  // The name of a folder, a label or a person, as it was typed.
  Time time;

  Phrase phrase;
  std::string_view tag;   // Of the one field that the words must stand in.
  bool exact = false;     // No other form of the word counts.
  Strings own_addresses;  // For the two states of a reply.
};

struct Query {
  Clause clause;
  Strings notes;
};

// All that the search asks for: its query and its other fields.
Query parse_query(const Search& search);

}  // namespace postern::mirror
