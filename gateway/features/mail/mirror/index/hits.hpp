// The messages in which a word or a phrase stands, newest first.
#pragma once

#include "gateway/features/mail/mirror/index/postings.hpp"

namespace postern::mirror {

// One way to write what is searched for.
struct Spelling {
  std::vector<Word> phrase;
  Word marks;  // If it has terms, only mail with one of these marks counts.
};

// Where the spellings stand in one message. Nothing here depends on any other message.
struct Occurrences {
  std::uint8_t in_subject = 0, in_people = 0, in_body = 0;  // Up to 255.
  // The number of the first such term of the body.
  std::uint32_t first = std::numeric_limits<std::uint32_t>::max();
};

class Hits {
 public:
  enum class Within { everything, headers };
  // The segments are newest first. They must outlast it.
  Hits(sql::Connection& db, std::span<const Segment> segments, std::vector<Spelling> spellings,
       Within within)
      : db_(&db), segments_(segments), spellings_(std::move(spellings)), within_(within) {}

  // As a Seek. It is quick while the arguments fall.
  Position seek(Position at_most);
  // Empty if the message is no hit.
  std::optional<Occurrences> at(Position position);
  // From now on at() keeps its answers. Once asked in falling order, it can be asked again in any.
  void remember() { remembers_ = true; }

 private:
  // How far the search for one spelling has come.
  struct Trail {
    std::vector<Postings> words;  // Those of the phrase, and then the marks.
    std::size_t length = 0;       // Of the phrase.
    Position position = kEndless;
    std::vector<Spot> starts;  // Of the phrase, in that message.
  };

  void restart();
  void follow(Trail& trail, Position at_most) const;
  Occurrences occurrences(Position position) const;

  sql::Connection* db_;
  std::span<const Segment> segments_;
  std::vector<Spelling> spellings_;
  Within within_;
  std::vector<Trail> trails_;
  Position asked_ = std::numeric_limits<Position>::min();
  bool remembers_ = false;
  Position remembered_from_ = kEndless;
  std::vector<std::pair<Position, Occurrences>> remembered_;
};

}  // namespace postern::mirror
