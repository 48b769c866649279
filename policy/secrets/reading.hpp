// A mail as the rules for codes and for links read it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/secrets/cues.hpp"
#include "policy/secrets/sender.hpp"

namespace postern::policy::secrets {

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t size() const { return end - begin; }
};

// The subject, a blank line and the text, with one byte in place of each link: neither a link's
// letters nor its length may sway what is hidden around it. A meeting's link counts as the
// word "meeting".
class Reading {
 public:
  static constexpr char kLinkMark = '\x01';
  static constexpr std::string_view kDivider = "\n\n";
  struct Link {
    std::size_t at;
    std::string_view target;
  };

  Reading(std::string_view subject, std::string_view text, Sender sender);

  const Sender& sender() const { return sender_; }
  std::string_view prose() const { return prose_; }
  std::string_view at(Span span) const { return prose().substr(span.begin, span.size()); }
  Span subject() const { return {0, subject_size_}; }
  const std::vector<Link>& links() const { return links_; }
  const std::vector<Cue>& cues() const { return cues_; }

  // The cues that lie wholly inside.
  std::span<const Cue> cues_in(Span span) const;
  Meanings meanings_in(Span span) const;
  Meanings in_subject() const { return in_subject_; }
  Meanings anywhere() const { return anywhere_; }
  // Whether it is news or a developer's notification, which may talk about access and give none.
  bool is_report() const { return report_; }
  // Whether it advertises a price, and says nothing of access.
  bool is_offer() const { return offer_; }

  // Each of these looks only a bounded way, which keeps the whole linear.
  Span around(Span span, std::size_t before, std::size_t after) const;
  Span sentence(Span span) const;
  // The end of the words before a position, or the position itself if they are far off.
  std::size_t previous_words(std::size_t at) const;
  // Whether only spaces and ornaments stand before it on its line, and after it.
  bool starts_line(std::size_t at) const;
  bool ends_line(std::size_t at) const;

 private:
  void append(std::string_view text);
  bool ends_sentence(std::size_t at) const;

  Sender sender_;
  std::string prose_;
  std::size_t subject_size_ = 0;
  std::vector<Link> links_;
  std::vector<Cue> cues_;
  Meanings in_subject_ = kNothing;
  Meanings anywhere_ = kNothing;
  bool report_ = false;
  bool offer_ = false;
};

// The length of the space, quote, bracket or emphasis at the start or the end of a text, or zero.
std::size_t leading_ornament(std::string_view text);
std::size_t trailing_ornament(std::string_view text);
std::string_view without_ornaments(std::string_view text);

// For each of the reading's links, whether it signs in, verifies or resets.
std::vector<bool> judge_links(const Reading& reading);
// Where the words around them show one-time codes. The spans may overlap.
std::vector<Span> find_codes(const Reading& reading);
std::vector<Span> find_passwords(const Reading& reading);
// Whether the code or password that a noun names is that of a door, a locker or a network.
bool opens_a_place(const Reading& reading, const Cue& noun);
// Whether it reports a sign-in, or a change to what guards an account.
bool is_alert(const Reading& reading);

// Whether words speak to the reader, as a headline or a commit's title does not.
bool addresses_reader(const Reading& reading, Span span);
// A reading keeps the answers of these two.
bool reads_as_report(const Reading& reading);
bool reads_as_offer(const Reading& reading);
// Removes what only names a bug, a commit, an order or an offer.
void drop_mentions(const Reading& reading, std::vector<Span>& codes);
// Whether a label belongs to something else than a value that stands alone on a later line.
bool labels_another(const Reading& reading, const Cue& label, Span value);

// Whether a machine seems to have sent it for a stranger. Only then do the rules below apply, which
// need no language.
bool is_from_strange_machine(const Reading& reading);
std::vector<Span> find_lone_codes(const Reading& reading);
// The parts of one of the reading's links that no person could read, in order. None if the link has
// an ordinary purpose.
std::vector<Span> find_opaque_parts(const Reading& reading, std::size_t index);
// Whether it has the shape of a mail that brings a sign-in link: short, with few links, and with a
// lifetime or a link that names its token.
bool is_shaped_like_sign_in(const Reading& reading);

}  // namespace postern::policy::secrets
