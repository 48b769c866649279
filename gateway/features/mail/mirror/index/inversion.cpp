#include "gateway/features/mail/mirror/index/inversion.hpp"

#include <array>
#include <boost/container_hash/hash.hpp>
#include <boost/endian/conversion.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstring>
#include <random>
#include <utility>

namespace postern::mirror {
namespace {

constexpr std::size_t kStart = 2 * sizeof(std::uint64_t);

// For each length, the bytes of a start that belong to a term so long.
constexpr auto kOwnBytes = [] {
  std::array<std::array<unsigned char, kStart>, kStart + 1> masks{};
  for (std::size_t length = 0; length <= kStart; ++length)
    std::fill_n(masks.at(length).begin(), length, 0xFF);
  return masks;
}();

struct Term {
  // Its first bytes, padded with zeros. They are all of most terms, and spare a look at the text.
  std::array<std::uint64_t, 2> start{};
  std::string_view text;

  // `room`: how many bytes can be read from where it begins.
  Term(std::string_view term, std::size_t room) : text(term) {
    if (room >= kStart) {
      std::memcpy(start.data(), term.data(), kStart);
    } else {
      std::memcpy(start.data(), term.data(), term.size());
    }
    std::array<std::uint64_t, 2> own{};
    std::memcpy(own.data(), &kOwnBytes.at(std::min(term.size(), kStart)), kStart);
    start = {start[0] & own[0], start[1] & own[1]};
  }

  bool is_short() const { return text.size() < kStart; }
  std::string_view spelling() const {
    return is_short() ? std::string_view(reinterpret_cast<const char*>(&start), text.size()) : text;
  }
  bool operator==(const Term& other) const {
    return start[0] == other.start[0] && start[1] == other.start[1] &&
           (is_short() || text == other.text);
  }
};

struct Token {
  std::uint32_t message;
  Spot spot;
};

template <class Each>
void each_column(std::span<const Terms> messages, Each each) {
  for (std::uint32_t message = 0; message < messages.size(); ++message) {
    const Terms& terms = messages[message];
    each(terms.body, Token{message, kBody << kColumnShift});
    each(terms.subject, Token{message, kSubject << kColumnShift});
    each(terms.people, Token{message, kPeople << kColumnShift});
    each(terms.marks, Token{message, kMarks << kColumnShift});
  }
}

// Numbers the terms as they are met.
class Numbering {
 public:
  std::vector<Term> terms;
  std::vector<std::uint32_t> text;     // All the columns, as numbers.
  std::vector<std::uint32_t> lengths;  // Of the columns.

  explicit Numbering(std::span<const Terms> messages) {
    // Mail has somewhat more, so that nothing needs to grow.
    constexpr std::size_t kBytesPerToken = 6;
    constexpr std::size_t kBytesPerTerm = 20;
    std::size_t bytes = 0;
    for (const auto& message : messages) bytes += message.body.size() + message.marks.size();
    text.reserve(bytes / kBytesPerToken);
    terms.reserve(bytes / kBytesPerTerm);
    slots_.resize(std::bit_ceil(kSlotsPerTerm * (terms.capacity() + kMostWaiting)), kFree);
    each_column(messages, [&](std::string_view column, Token /*first*/) {
      const auto before = text.size();
      each_term(column, [&](std::string_view term) {
        meet(Term(term, column.data() + column.size() - term.data()));
      });
      number_those_met();
      lengths.push_back(text.size() - before);
    });
  }

  // In the order of the terms.
  std::vector<std::uint32_t> sorted() const {
    using Entry = std::pair<std::uint64_t, std::uint32_t>;
    std::vector<Entry> entries(terms.size());
    for (std::uint32_t number = 0; number < terms.size(); ++number)
      entries[number] = {boost::endian::big_to_native(terms[number].start[0]), number};
    boost::sort::pdqsort_branchless(entries.begin(), entries.end(), [&](Entry a, Entry b) {
      return a.first != b.first ? a.first < b.first
                                : terms[a.second].spelling() < terms[b.second].spelling();
    });
    return mapped(entries, [](Entry entry) { return entry.second; });
  }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;
  static constexpr std::size_t kSlotsPerTerm = 3;
  static constexpr std::size_t kMostWaiting = 64;

  // The secret keeps a sender from choosing words that crowd the table.
  std::size_t hash_of(const Term& term) const {
    std::size_t hash = secret_;
    boost::hash_combine(hash, term.start[0]);
    boost::hash_combine(hash, term.start[1]);
    if (!term.is_short()) boost::hash_range(hash, term.text.begin() + kStart, term.text.end());
    return hash;
  }

  // The term's own, or the free one that it would take.
  std::uint32_t& slot_of(const Term& term, std::size_t hash) {
    for (;; ++hash) {
      auto& slot = slots_[hash & (slots_.size() - 1)];
      if (slot == kFree || terms[slot] == term) return slot;
    }
  }

  // A term waits until its slot is in the cache.
  void meet(const Term& term) {
    const auto hash = hash_of(term);
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
    met_.emplace_back(term, hash);
    if (met_.size() == kMostWaiting) number_those_met();
  }

  void number_those_met() {
    if (slots_.size() < kSlotsPerTerm * (terms.size() + kMostWaiting)) grow();
    for (const auto& [term, hash] : met_) {
      auto& slot = slot_of(term, hash);
      if (slot == kFree) {
        slot = terms.size();
        terms.push_back(term);
      }
      text.push_back(slot);
    }
    met_.clear();
  }

  void grow() {
    slots_.assign(2 * slots_.size(), kFree);
    for (std::uint32_t number = 0; number < terms.size(); ++number)
      slot_of(terms[number], hash_of(terms[number])) = number;
  }

  std::vector<std::pair<Term, std::size_t>> met_;  // With their hashes.
  // Only numbers, so that the table and the common terms stay in the processor's cache.
  std::vector<std::uint32_t> slots_;
  std::size_t secret_ = std::random_device()();
};

struct SortedTokens {
  std::vector<Token> all;           // By term, then by message and spot.
  std::vector<std::uint32_t> ends;  // Of each term's, by its number.
};

// A counting sort.
SortedTokens sorted_tokens(std::span<const Terms> messages, const Numbering& numbering,
                           std::span<const std::uint32_t> order) {
  std::vector<std::uint32_t> next(order.size());
  for (const auto number : numbering.text) ++next[number];
  std::uint32_t total = 0;
  for (const auto number : order) next[number] = std::exchange(total, total + next[number]);
  std::vector<Token> tokens(total);
  auto number = numbering.text.begin();
  auto length = numbering.lengths.begin();
  each_column(messages, [&](std::string_view /*column*/, Token token) {
    for (const auto end = number + *length++; number != end; ++number, ++token.spot)
      tokens[next[*number]++] = token;
  });
  return {std::move(tokens), std::move(next)};
}

void put_postings(Packer& out, std::span<const Token> tokens) {
  for (auto token = tokens.begin(); token != tokens.end();) {
    const auto message = token->message;
    out.put_varint(message + 1);
    const auto spots = out.begin_string();
    for (Spot last = 0; token != tokens.end() && token->message == message; ++token)
      out.put_varint(token->spot - std::exchange(last, token->spot));
    out.end_string(spots);
  }
  out.put_varint(0);
}

}  // namespace

Inversion::Inversion(std::span<const Terms> messages) {
  constexpr std::size_t kBytesPerToken = 5;
  Numbering numbering(messages);
  const auto order = numbering.sorted();
  const auto tokens = sorted_tokens(messages, numbering, order);
  numbering.text = std::vector<std::uint32_t>();
  Packer out(kBytesPerToken * tokens.all.size() + sizeof(std::uint64_t) * order.size());
  for (auto first = tokens.all.begin(); const auto number : order) {
    const auto last = tokens.all.begin() + tokens.ends[number];
    out.put_string(numbering.terms[number].spelling());
    put_postings(out, {std::exchange(first, last), last});
  }
  bytes_ = out.take();
}

void Inversion::each_posting(std::span<const Position> positions,
                             const std::function<void(const Posting&)>& each) const {
  std::vector<Posting> postings;
  for (std::string_view rest = bytes_; !rest.empty(); postings.clear()) {
    const auto term = take_string(rest);
    while (const auto message = take_varint(rest)) {
      const Posting posting{term, positions[message - 1], take_string(rest)};
      if (posting.position != kNowhere) postings.push_back(posting);
    }
    if (!std::ranges::is_sorted(postings, std::greater(), &Posting::position))
      std::ranges::sort(postings, std::greater(), &Posting::position);
    for (const auto& posting : postings) each(posting);
  }
}

}  // namespace postern::mirror
