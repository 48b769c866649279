#include "gateway/features/mail/mirror/index/inversion.hpp"

#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <random>
#include <utility>

namespace postern::mirror {
namespace {

constexpr std::size_t kStart = sizeof(std::uint64_t);

// A term's first eight bytes as a number, which settles most comparisons. `room`: how many bytes
// can be read from there.
std::uint64_t start_of(std::string_view term, std::size_t room) {
  std::array<char, kStart> padded{};
  if (room < kStart) term.copy(padded.data(), kStart);
  const auto bytes = boost::endian::load_big_u64(
      reinterpret_cast<const unsigned char*>(room < kStart ? padded.data() : term.data()));
  return bytes & ~std::uint64_t{0} << 8 * (kStart - std::min(term.size(), kStart));
}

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

struct Term {
  std::uint64_t start;
  std::string_view text;
  std::uint32_t number;  // Terms are numbered as they are met.
  std::uint32_t count = 0;
};

class Numbering {
 public:
  std::vector<Term> terms;
  std::vector<std::uint32_t> text;     // All the columns, as numbers.
  std::vector<std::uint32_t> lengths;  // Of the columns.

  explicit Numbering(std::span<const Terms> messages) {
    // About what mail has.
    constexpr std::size_t kBytesPerTerm = 32;
    std::size_t bytes = 0;
    for (const auto& message : messages) bytes += message.body.size();
    Table table(bytes / kBytesPerTerm);
    terms.reserve(table.bucket_count());
    each_column(messages, [&](std::string_view column, Token /*first*/) {
      const auto before = text.size();
      each_term(column, [&](std::string_view term) {
        text.push_back(number_of(table, term, start_of(term, column.end() - term.begin())));
      });
      lengths.push_back(text.size() - before);
    });
    for (const auto number : text) ++terms[number].count;
    boost::sort::pdqsort_branchless(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
      return a.start != b.start ? a.start < b.start : a.text < b.text;
    });
  }

 private:
  using Table = boost::unordered_flat_map<std::uint64_t, std::uint32_t>;

  // A short term's key is its own bytes, and a long one's is odd. The secret keeps a sender from
  // choosing words that crowd the table.
  std::uint32_t number_of(Table& table, std::string_view term, std::uint64_t start) {
    const bool is_short = term.size() < kStart;
    std::size_t hash = secret_;
    if (!is_short) boost::hash_range(hash, term.data(), term.data() + term.size());
    for (std::uint64_t key = is_short ? start ^ hash << 1 : hash | 1;; key += 2) {
      const auto [entry, is_new] = table.try_emplace(key, terms.size());
      if (is_new) terms.push_back({start, term, entry->second});
      if (is_short || terms[entry->second].text == term) return entry->second;
    }
  }

  std::size_t secret_ = std::random_device()();
};

// By term, then by message and spot: a counting sort.
std::vector<Token> sorted_tokens(std::span<const Terms> messages, const Numbering& numbering) {
  std::vector<std::uint32_t> next(numbering.terms.size());
  std::uint32_t total = 0;
  for (const auto& term : numbering.terms)
    next[term.number] = std::exchange(total, total + term.count);
  std::vector<Token> tokens(total);
  auto number = numbering.text.begin();
  auto length = numbering.lengths.begin();
  each_column(messages, [&](std::string_view /*column*/, Token token) {
    for (const auto end = number + *length++; number != end; ++number, ++token.spot)
      tokens[next[*number]++] = token;
  });
  return tokens;
}

void put_postings(std::string& out, std::span<const Token> tokens) {
  while (!tokens.empty()) {
    const auto message = tokens.front().message;
    std::size_t count = 0;
    std::size_t bytes = 0;
    for (Spot last = 0; count < tokens.size() && tokens[count].message == message; ++count)
      bytes += varint_size(tokens[count].spot - std::exchange(last, tokens[count].spot));
    put_varint(out, message + 1);
    put_varint(out, bytes);
    for (Spot last = 0; const Token& token : tokens.first(count))
      put_varint(out, token.spot - std::exchange(last, token.spot));
    tokens = tokens.subspan(count);
  }
  put_varint(out, 0);
}

}  // namespace

Inversion::Inversion(std::span<const Terms> messages) {
  Numbering numbering(messages);
  const auto tokens = sorted_tokens(messages, numbering);
  numbering.text = std::vector<std::uint32_t>();
  bytes_.reserve(6 * tokens.size());
  auto rest = std::span(tokens);
  for (const auto& term : numbering.terms) {
    put_string(bytes_, term.text);
    put_postings(bytes_, rest.first(term.count));
    rest = rest.subspan(term.count);
  }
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
