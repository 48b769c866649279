// Patterns come from the owner or, when narrowing or asking, from an agent. The addresses that
// covers() judges come from strangers' mail.
#include "policy/address_set.hpp"

namespace postern::policy {
namespace {

using Key = std::pair<std::string_view, std::string_view>;

bool is_label_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
}

bool is_plain_domain(std::string_view domain) {
  char previous = '.';
  for (const char c : domain) {
    if (c == '.' ? previous == '.' : !is_label_character(c)) return false;
    previous = c;
  }
  return previous != '.';
}

// Stricter than Address::parse, so that whatever could be another spelling takes the wary path.
bool is_plain_local(std::string_view local) {
  char previous = '.';
  for (const char c : local) {
    const bool plain = is_label_character(c) || c == '_' || c == '+' || c == '=' || c == '\'';
    if (c == '.' ? previous == '.' : !plain) return false;
    previous = c;
  }
  return previous != '.';
}

// Such as "root", "mailer-daemon" or "undisclosed recipients:;".
bool names_no_domain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) {
    return is_label_character(c) || c == ' ' || c == '_' || c == ':' || c == ';';
  });
}

}  // namespace

Result<std::string> AddressSet::canonical(std::string_view pattern) {
  const auto typed = trim(pattern);
  if (typed == "*") return std::string("*");
  const auto refuse = [&](std::string_view why) {
    return invalid(cat(in_quotes(pattern), why, " Write an address like \"ana@example.org\", or a ",
                       "whole domain like \"*@example.org\"."));
  };
  const bool bare = typed.find('@') == npos;
  const bool whole_domain = bare || typed.starts_with('@') || typed.starts_with("*@");
  const auto rest = whole_domain && !bare ? typed.substr(typed.find('@') + 1) : typed;
  if (rest.find('*') != npos) return refuse(" has a * that is not the whole part before the @.");
  if (!whole_domain) {
    const auto person = Person::parse(typed);
    if (!person) return person.error();
    return person->address.key();
  }
  const auto domain = canonical_domain(rest);
  if (!domain || (bare && domain->find('.') == npos)) {
    return refuse(" is neither an address nor a domain.");
  }
  return cat("*@", *domain);
}

Result<AddressSet> AddressSet::parse(const Strings& patterns) {
  AddressSet set;
  for (const auto& typed : patterns) {
    const auto pattern = canonical(typed);
    if (!pattern) return pattern.error();
    if (const auto at = pattern->find('@'); at != npos) {
      set.entries_.emplace_back(pattern->substr(at + 1), pattern->substr(0, at));
    } else {
      set.everyone_ = true;
    }
  }
  std::ranges::sort(set.entries_);
  set.entries_.erase(std::unique(set.entries_.begin(), set.entries_.end()), set.entries_.end());
  return set;
}

Strings AddressSet::patterns(std::size_t limit) const {
  Strings out;
  if (everyone_ && limit > 0) out.emplace_back("*");
  for (const auto& [domain, local] : entries_) {
    if (out.size() >= limit) break;
    out.push_back(cat(local, '@', domain));
  }
  return out;
}

bool AddressSet::holds(std::string_view domain, std::string_view local) const {
  const auto found = std::ranges::partition_point(entries_, [&](const auto& entry) {
    const int order = entry.first.compare(domain);
    return order != 0 ? order < 0 : entry.second < local;
  });
  return found != entries_.end() && Key(*found) == Key(domain, local);
}

bool AddressSet::allows(const Address& address) const {
  const std::string_view key = address.key();
  const auto domain = address.domain();
  return everyone_ || holds(domain, key.substr(0, key.size() - domain.size() - 1)) ||
         holds(domain, "*");
}

bool AddressSet::covers(std::string_view address) const {
  if (everyone_ || entries_.empty()) return everyone_;
  const auto at = address.rfind('@');
  if (at == npos) return !names_no_domain(address);
  const auto local = address.substr(0, at);
  auto domain = address.substr(at + 1);
  // RFC 5321 section 4.5.3.1.3 bounds the length, and with it the work below.
  if (address.size() > 254 || !is_plain_domain(domain)) return true;
  if (!is_plain_local(local)) {
    // Routes and quoted addresses, such as alerts%bank.example@relay.example.
    return std::ranges::any_of(
        entries_, [&](const auto& entry) { return address.find(entry.first) != npos; });
  }
  for (;;) {
    if (holds(domain, "*") || holds(domain, local)) return true;
    for (auto plus = local.find('+'); plus != npos; plus = local.find('+', plus + 1)) {
      if (holds(domain, local.substr(0, plus))) return true;
    }
    const auto dot = domain.find('.');
    if (dot == npos) return false;
    domain.remove_prefix(dot + 1);
  }
}

}  // namespace postern::policy
