// The addresses come from an agent, which may have them from anyone.
#include "policy/warnings/lookalike.hpp"

#include <utf8proc.h>

#include <array>

#include "policy/prose.hpp"
#include "policy/values/address.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy {
namespace {

using Parts = FamiliarAddresses::Parts;

// Mailboxes that every organisation has (RFC 2142 and custom).
constexpr std::string_view kRoles =
    "info support sales contact hello admin office billing help team mail noreply no-reply service "
    "accounts accounting hr jobs careers press security privacy legal orders order invoices "
    "invoice "
    "booking bookings reservations marketing newsletter news notifications feedback postmaster "
    "webmaster abuse kontakt post reception enquiries customerservice customer.service me hi";
// Providers whose names are near each other's by chance.
constexpr std::string_view kProviders =
    "gmail.com googlemail.com mail.com email.com ymail.com yahoo.com hotmail.com outlook.com "
    "live.com icloud.com me.com aol.com gmx.com gmx.de gmx.net web.de mail.ru proton.me";

// Words that stand in many domains, and so make none of them resemble another.
constexpr std::string_view kCommonNames =
    "online internet email mail shop store design media group studio digital cloud service "
    "services "
    "global world travel house hotel music sport sports photo business consulting solutions "
    "systems "
    "network software health energy finance school university office partner partners info web net";
// Words that forgers join to a name.
constexpr std::string_view kLures =
    "secure security billing invoice invoices payment payments pay account accounts support help "
    "login verify mail email service team hr it finance inc llc ltd gmbh corp co com net org group";

// Letters that pass for Latin ones, above the letters that they pass for.
constexpr std::u32string_view kForeign =
    U"аеорсухіјѕԁһӏԛԝүкмтнвпгьαορνικτυχεηωγϲϳօսոհցզıɩɑɡłøđħƅɔǀ";
constexpr std::string_view kLatin = "aeopcyxijsdhlqwykmthbnrbaopviktuxenwycjounhgqiiaglodhbcl";
static_assert(kForeign.size() == kLatin.size());

// Without case and accents, and in Latin where it passes for that.
char32_t base_letter(char32_t c) {
  std::array<utf8proc_int32_t, 20> parts{};
  int boundary = 0;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                                      UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(c), parts.data(),
                                             std::ssize(parts), options, &boundary);
  if (count != 1) return count == 0 ? 0 : c;
  const auto at = kForeign.find(static_cast<char32_t>(parts[0]));
  return static_cast<char32_t>(at == npos ? parts[0] : kLatin[at]);
}

// Equal for texts that look the same, in the manner of Unicode TS 39's skeleton.
std::string shape(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    char32_t c = static_cast<unsigned char>(text.front());
    if (c < 0x80) {
      text.remove_prefix(1);
    } else if (c = base_letter(take_character(text)); c == 0 || c >= 0x80) {
      if (c != 0) append_character(out, c);
      continue;
    }
    if (c == 'n' && out.ends_with('r')) {
      out.back() = 'm';
    } else if (c == 'v' && out.ends_with('v')) {
      out.back() = 'w';
    } else {
      out += c == '0' ? 'o' : c == '1' || c == 'i' ? 'l' : static_cast<char>(c);
    }
  }
  return out;
}

std::string_view domain_of(std::string_view address) {
  return address.substr(address.rfind('@') + 1);
}

// Approximates the public suffix list: two labels, or three under the likes of co.uk.
std::string_view site_of(std::string_view domain) {
  const auto dot_before = [&](std::size_t at) {
    return at == npos || at == 0 ? npos : domain.rfind('.', at - 1);
  };
  const auto last = domain.rfind('.');
  auto start = dot_before(last);
  if (start != npos && domain.size() - last == 3 &&
      is_one_of(domain.substr(start + 1, last - start - 1), "co com org net ac gov edu or ne go")) {
    start = dot_before(start);
  }
  return domain.substr(start + 1);
}

Parts parts_of(std::string_view address) {
  Parts parts{.address = address, .site = site_of(domain_of(address))};
  parts.local = address.substr(0, std::min(address.rfind('@'), address.find('+', 1)));
  parts.name = parts.site.substr(0, parts.site.find('.'));
  parts.site_shape = parts.site.find("xn--") == npos
                         ? shape(parts.site)
                         : shape(site_of(domain_of(readable_address(address))));
  return parts;
}

// Whether that many insertions, deletions, replacements or swaps turn one into the other.
bool within(std::string_view a, std::string_view b, std::size_t edits) {
  if (a.size() > b.size() + edits || b.size() > a.size() + edits) return false;
  const auto same = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  a.remove_prefix(static_cast<std::size_t>(same));
  b.remove_prefix(static_cast<std::size_t>(same));
  if (a.empty() || b.empty()) return true;
  if (edits-- == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within(a.substr(1), b.substr(1), edits) || within(a.substr(1), b, edits) ||
         within(a, b.substr(1), edits) || (swapped && within(a.substr(2), b.substr(2), edits));
}

// Such as team1 and team2, which are a series and no disguise.
bool differ_in_number(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return x == y || (is_digit(x) && is_digit(y)); });
}

// Whether `part` stands in `whole` between dots or hyphens, which count as the same.
bool holds_labels(std::string_view whole, std::string_view part) {
  const auto is_gap = [](char c) { return c == '.' || c == '-'; };
  for (std::size_t at = 0; at + part.size() <= whole.size(); ++at) {
    const auto end = at + part.size();
    if (whole[at] == part.front() && (at == 0 || is_gap(whole[at - 1])) &&
        (end == whole.size() || is_gap(whole[end])) &&
        std::equal(part.begin(), part.end(), whole.begin() + at,
                   [&](char x, char y) { return x == y || (is_gap(x) && is_gap(y)); })) {
      return true;
    }
  }
  return false;
}

struct Candidate : Parts {
  std::string_view domain;
  std::string local_shape;
  bool role = false;
  bool familiar_site = false;
};

Likeness compare_locals(const Candidate& it, const Parts& known) {
  if (it.local == known.local || differ_in_number(it.local, known.local)) return Likeness::none;
  if (known.local.size() + 2 >= it.local_shape.size() && it.local_shape == shape(known.local)) {
    return Likeness::confusable;
  }
  const bool near = known.local.size() >= 5 && within(it.local, known.local, 1);
  return near && !it.role ? Likeness::near_local : Likeness::none;
}

// Whether the domain is built around the name. Its ending is no part of that, as in park.design,
// and a short name needs a second sign.
bool borrows_name(const Candidate& it, const Parts& known) {
  const auto labels = it.domain.substr(0, it.domain.size() - it.site.size() + it.name.size());
  if (is_one_of(known.name, kCommonNames) || !holds_labels(labels, known.name)) return false;
  return known.name.size() >= 8 || (it.local == known.local && !it.role) ||
         std::ranges::any_of(split(kLures, ' '),
                             [&](auto lure) { return holds_labels(labels, lure); });
}

Likeness compare_sites(const Candidate& it, const Parts& known) {
  if (known.name.empty()) return Likeness::none;
  if (it.site_shape == known.site_shape) return Likeness::confusable;
  const bool same_local = it.local == known.local;
  if (it.name == known.name) {
    if (same_local && !it.role) return Likeness::twin;
    return within(it.site, known.site, 1) ? Likeness::near_domain : Likeness::other_ending;
  }
  const bool named = borrows_name(it, known);
  if (holds_labels(it.domain, known.site) && (named || !it.domain.ends_with(known.site)))
    return Likeness::embedded;
  // Short names are near each other by chance, unless the mailbox is the same too.
  const auto length = known.name.size() + (same_local && !it.role ? 2 : 0);
  const bool near = length >= 5 && (named || (within(it.name, known.name, length >= 10 ? 2 : 1) &&
                                              !differ_in_number(it.name, known.name)));
  if (!near) return Likeness::none;
  return same_local ? Likeness::twin : Likeness::near_domain;
}

Likeness compare(const Candidate& it, const Parts& known) {
  if (it.site == known.site) return compare_locals(it, known);
  const auto likeness = it.familiar_site ? Likeness::none : compare_sites(it, known);
  if (it.role || it.local != known.local) return likeness;
  const bool distinctive = it.local.size() >= 9 || it.local.find_first_of("._-") != npos;
  return std::max(likeness, distinctive ? Likeness::same_name : Likeness::same_short);
}

}  // namespace

void FamiliarAddresses::add(std::string_view address) {
  if (address.size() <= 254 && address.find('@') != npos) entries_.push_back(parts_of(address));
}

bool FamiliarAddresses::has_site_of(std::string_view address) const {
  const auto site = site_of(domain_of(address));
  return !is_one_of(site, kProviders) &&
         std::ranges::find(entries_, site, &Parts::site) != entries_.end();
}

Resemblance FamiliarAddresses::nearest(std::string_view address) const {
  Candidate it{parts_of(address), domain_of(address)};
  it.local_shape = shape(it.local);
  it.role = is_one_of(it.local, kRoles);
  it.familiar_site = is_one_of(it.site, kProviders) || has_site_of(address);
  Resemblance best;
  for (const auto& known : entries_) {
    const auto likeness = compare(it, known);
    // Among equals the same mailbox tells most, and then the order must not matter.
    const auto rank = [&](std::string_view other) {
      return std::pair(!other.starts_with(cat(it.local, '@')), other);
    };
    if (likeness > best.likeness || (likeness == best.likeness && likeness != Likeness::none &&
                                     rank(known.address) < rank(best.address))) {
      best = {likeness, known.address};
    }
  }
  return best;
}

std::string readable_address(std::string_view address) {
  if (address.find("xn--") == npos) return std::string(address);
  const auto parsed = Address::parse(address);
  if (!parsed) return std::string(address);
  return cat(address.substr(0, address.rfind('@') + 1), parsed->unicode_domain());
}

bool mixes_scripts(std::string_view address) {
  const auto readable = readable_address(address);
  bool latin = false;
  bool other = false;
  for (std::string_view rest = readable; !rest.empty() && !(latin && other);) {
    const char32_t c = take_character(rest);
    if (c == '.' || c == '@' || c == '-') latin = other = false;
    latin = latin || is_letter(c);
    other = other || (c >= 0x370 && c < 0x590);
  }
  return latin && other;
}

}  // namespace postern::policy
