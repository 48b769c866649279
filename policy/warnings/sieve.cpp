// The sources are strangers' texts, and there may be hundreds of thousands of them.
#include <unordered_set>
#include "policy/prose.hpp"
#include "policy/warnings/lookalike.hpp"
#include "policy/warnings/passages.hpp"
#include "policy/warnings/report.hpp"

namespace postern::policy {

struct Sieve::Sought {
  const OutgoingMail& mail;
  std::optional<Passages> passages;  // Made for the first source.
  std::unordered_set<std::string_view> links;
  Strings addresses;  // Those that no mail has named yet, in each of their spellings.
  Strings recipients;
};

Sieve::Sieve(const OutgoingMail& mail) : sought_(std::make_unique<Sought>(Sought{mail})) {
  for (const auto text : {mail.subject, mail.words}) {
    LinkFinder finder(text);
    for (auto link = finder.next(); !link.empty(); link = finder.next())
      sought_->links.insert(link_key(link));
  }
  for (const auto& to : mail.recipients) {
    sought_->recipients.emplace_back(to.address);
    if (to.address.find('@') == npos) continue;
    sought_->addresses.emplace_back(to.address);
    if (auto readable = readable_address(to.address); readable != to.address)
      sought_->addresses.push_back(std::move(readable));
  }
}

Sieve::~Sieve() = default;

std::optional<std::string> Sieve::sift(const SeenMail& source) {
  if (!sought_->passages) sought_->passages.emplace(sought_->mail);
  const auto& passages = *sought_->passages;
  const auto& links = sought_->links;
  auto& addresses = sought_->addresses;
  Strings kept;
  std::vector<Match> matches;
  for (const auto text : {source.subject, source.text}) {
    passages.find_in(text, source, matches);
    LinkFinder finder(links.empty() ? "" : text);
    for (auto link = finder.next(); !link.empty(); link = finder.next()) {
      if (links.contains(link_key(link))) kept.emplace_back(link);
    }
  }
  for (const auto& match : matches) kept.emplace_back(passages.text(match.span));
  const auto is_on_it = [&](const std::string& address) {
    return source.from == address || contains(source.addresses, address);
  };
  bool names_one = std::erase_if(addresses, [&](const std::string& address) {
                     if (!mentions(source.text, address))
                       return is_on_it(address) || mentions(source.subject, address);
                     kept.push_back(address);
                     return true;
                   }) > 0;
  if (source.kind != SeenMail::Kind::mail) {
    names_one = names_one || std::ranges::any_of(sought_->recipients, is_on_it);
    for (const auto line : split(source.text, '\n')) {
      if (!passages.lines_with(trim(line)).empty()) kept.emplace_back(line);
    }
  }
  return kept.empty() && !names_one ? std::nullopt : std::optional(join(kept, "\n"));
}

}  // namespace postern::policy
