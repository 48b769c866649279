// Where the recipients and links of a mail come from. An agent chose them, and strangers wrote the
// mail that is searched for them.
#include <unordered_map>

#include "policy/prose.hpp"
#include "policy/warnings/lookalike.hpp"
#include "policy/warnings/report.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kNamedLinks = 5;

struct Origin {
  enum class Place { sender, header, text, own_event };
  const SeenMail* mail = nullptr;
  Place place = Place::text;
};

// Whether the address stands in the text with its @ at `at`, and not as part of a longer one.
bool stands_at(std::string_view text, std::size_t at, std::string_view address) {
  const auto local = address.rfind('@');
  if (local > at || !istarts_with(text.substr(at - local), address)) return false;
  const auto joins = [&](std::size_t next, std::size_t beyond) {
    const auto c = byte_at(text, next);
    return is_alphanumeric(c) ||
           ((c == '.' || c == '-' || c == '_') && is_alphanumeric(byte_at(text, beyond)));
  };
  const auto start = at - local;
  return !joins(start - 1, start - 2) && !joins(start + address.size(), start + address.size() + 1);
}

Origin origin_in(const SeenMail& mail, std::string_view address, std::string_view readable) {
  if (mail.from == address) return {&mail, Origin::Place::sender};
  if (contains(mail.addresses, address)) return {&mail, Origin::Place::header};
  for (const auto part : {mail.subject, mail.text}) {
    if (mentions(part, address) || (readable != address && mentions(part, readable)))
      return {&mail};
  }
  return {};
}

Origin find_origin(std::string_view address, const Report& report) {
  const auto& facts = report.facts;
  for (const auto& event : facts.shown) {
    if (event.kind == SeenMail::Kind::event && report.is_own(event) &&
        contains(event.addresses, address)) {
      return {&event, Origin::Place::own_event};
    }
  }
  const auto readable = readable_address(address);
  for (const auto& mail : facts.shown) {
    if (const auto origin = origin_in(mail, address, readable); origin.mail) return origin;
  }
  return facts.original ? origin_in(facts.original->mail, address, readable) : Origin();
}

std::string describe_origin(const Origin& origin) {
  if (!origin.mail) return "origin unknown";
  if (origin.place == Origin::Place::own_event)
    return cat("a guest of your event ", excerpt(origin.mail->subject));
  return cat(origin.place == Origin::Place::sender   ? "first seen as the sender of "
             : origin.place == Origin::Place::header ? "first seen as a recipient of "
                                                     : "first seen in the text of ",
             cite(*origin.mail));
}

// Empty if the address is not on the mail being answered.
std::string_view place_on_original(std::string_view address, const SendFacts& facts) {
  if (!facts.original || facts.original->forwarded) return {};
  const auto& original = *facts.original;
  if (address == original.mail.from) return "the sender of the mail being answered";
  if (contains(original.mail.addresses, address)) return "a recipient of the mail being answered";
  if (contains(original.reply_to, address)) return "the Reply-To of the mail being answered";
  return {};
}

FamiliarAddresses familiar_addresses(const SendFacts& facts) {
  FamiliarAddresses familiar;
  for (const auto list : {facts.own_addresses, facts.known_addresses}) {
    for (const auto address : list) familiar.add(address);
  }
  return familiar;
}

// The level, and what sets the two apart.
std::pair<Severity, std::string_view> weigh(Likeness likeness, const Standing& standing) {
  switch (likeness) {
    case Likeness::confusable:
      return {Severity::danger, "it has other letters that look the same"};
    case Likeness::embedded:
      return {Severity::danger, "its domain only contains that one's name"};
    case Likeness::twin:
      return {Severity::danger, "its domain is a different one"};
    case Likeness::near_domain:
      return {Severity::caution, "its domain is a different one"};
    case Likeness::near_local:
      return {Severity::caution, "it differs before the @"};
    case Likeness::same_name:
      return {Severity::caution, "it is at another domain"};
    case Likeness::same_short:  // Many people share a first name.
      return {standing.on_original ? Severity::note : Severity::caution, "it is at another domain"};
    default:
      return {Severity::note, "its domain has another ending"};
  }
}

// Returns the remark.
std::string check_likeness(Report& report, const OutgoingRecipient& to, const Standing& standing,
                           const FamiliarAddresses& familiar) {
  const auto& facts = report.facts;
  const auto address = to.address;
  auto nearest = familiar.nearest(address);
  std::string_view whose =
      contains(facts.own_addresses, nearest.address) ? "your own" : "which you have written to";
  // A forger can come by an answer through Postern. So such an address excuses no other, not even
  // itself, and is compared apart from those that the owner chose.
  FamiliarAddresses answered;
  for (const auto other : facts.answered_addresses) {
    if (other != address) answered.add(other);
  }
  if (const auto other = answered.nearest(address);
      other.likeness > nearest.likeness && !familiar.has_site_of(address)) {
    nearest = other;
    whose = "which you have answered through Postern";
  }
  if (facts.original && address != facts.original->mail.from) {
    FamiliarAddresses sender;
    sender.add(facts.original->mail.from);
    const auto other = sender.nearest(address);
    if (other.likeness > std::max(nearest.likeness, Likeness::near_domain)) {
      nearest = other;
      whose = "the sender of the original";
    }
  }
  const auto readable = readable_address(address);
  const auto name = readable == address
                        ? shown_address(address)
                        : cat(shown_address(address), " (", shown_address(readable), ")");
  if (nearest.likeness < Likeness::confusable && mixes_scripts(address)) {
    report.add(Severity::danger, "mixed_scripts",
               cat(name, " mixes alphabets within a word, as forged addresses do."));
  }
  // The owner has been told once that two people share a name.
  if (nearest.likeness <= (to.answered ? Likeness::same_name : Likeness::none)) return {};
  const auto [level, difference] = weigh(nearest.likeness, standing);
  const auto other = shown_address(nearest.address);
  report.add(level, "lookalike",
             cat(name, " resembles ", other, ", ", whose, ", but ", difference, "."));
  return level == Severity::note ? "" : cat("; resembles ", other);
}

void check_name(Report& report, const OutgoingRecipient& to) {
  const auto readable = readable_address(to.address);
  for (auto at = to.name.find('@'); at != npos; at = to.name.find('@', at + 1)) {
    const auto domain = to.name.substr(at, to.name.find(' ', at) - at);
    if (is_alphanumeric(byte_at(to.name, at - 1)) && domain.find('.') != npos &&
        !stands_at(to.name, at, to.address) && !stands_at(to.name, at, readable)) {
      report.add(Severity::caution, "misleading_name",
                 cat("The name ", excerpt(to.name), " shows another address than ",
                     shown_address(to.address), ", where the mail goes."));
      return;
    }
  }
}

void warn_of_stranger(Report& report, std::string_view address, std::string_view place,
                      const Origin& origin) {
  const auto start = cat("You have never written to ", shown_address(address));
  if (!place.empty()) {
    report.add(Severity::note, "new_recipient", cat(start, ", ", place, "."));
  } else if (origin.mail) {
    report.add(origin.place == Origin::Place::own_event ? Severity::note : Severity::caution,
               "new_recipient", cat(start, ", ", describe_origin(origin), "."));
  } else {
    report.add(Severity::caution, "new_recipient",
               cat(start, " (origin unknown: it is in no mail that this agent read)."));
  }
}

struct UsedLink {
  std::string_view link;
  const SeenMail* origin = nullptr;
};

// A link comes from the mail that brought it first. Any later one may only quote it.
std::vector<UsedLink> trace_links(const Report& report) {
  const auto& facts = report.facts;
  std::vector<UsedLink> links;
  std::unordered_map<std::string_view, std::size_t> sought;
  for (const auto text : {facts.mail.subject, facts.mail.words}) {
    LinkFinder finder(text);
    for (auto link = finder.next(); !link.empty(); link = finder.next()) {
      if (sought.emplace(link_key(link), links.size()).second) links.push_back({link});
    }
  }
  const auto order = [&](const SeenMail& mail) {
    return std::pair(mail.arrived, report.is_own(mail));
  };
  const auto search = [&](const SeenMail& mail, bool was_read) {
    for (const auto text : {mail.subject, mail.text}) {
      LinkFinder finder(sought.empty() ? "" : text);
      for (auto link = finder.next(); !link.empty(); link = finder.next()) {
        const auto found = sought.find(link_key(link));
        if (found == sought.end()) continue;
        auto& origin = links[found->second].origin;
        if (origin != nullptr ? order(mail) < order(*origin) : was_read) origin = &mail;
      }
    }
  };
  for (const auto& mail : facts.shown) search(mail, true);
  if (facts.original) search(facts.original->mail, true);
  for (const auto& mail : facts.link_sources) search(mail, false);
  return links;
}

Severity weigh(const UsedLink& used, const Report& report) {
  constexpr std::size_t kPlainLink = 60;
  const auto& facts = report.facts;
  if (!used.origin) {
    // A link that the agent made up can carry what it read to whoever serves that link.
    const bool roomy = used.link.size() > kPlainLink || used.link.find_first_of("?@") != npos;
    return roomy ? Severity::caution : Severity::note;
  }
  if (report.is_own(*used.origin) || contains(facts.known_addresses, used.origin->from)) {
    return Severity::note;
  }
  for (std::size_t i = 0; i < report.standings.size(); ++i) {
    if (!report.may_have(i, *used.origin)) return Severity::caution;
  }
  return Severity::note;
}

}  // namespace

bool mentions(std::string_view text, std::string_view address) {
  for (auto at = text.find('@'); at != npos; at = text.find('@', at + 1)) {
    if (stands_at(text, at, address)) return true;
  }
  return false;
}

std::string_view link_key(std::string_view link) {
  link = without_scheme(link);
  return link.ends_with('/') ? link.substr(0, link.size() - 1) : link;
}

void check_recipients(Report& report) {
  const auto& facts = report.facts;

  std::optional<FamiliarAddresses> familiar;
  std::unordered_map<std::string_view, std::size_t> first_use;
  auto& remarks = report.assessment.remarks;
  for (const auto& to : facts.mail.recipients) {
    check_name(report, to);
    if (const auto [use, fresh] = first_use.emplace(to.address, remarks.size()); !fresh) {
      report.standings.push_back(Standing(report.standings[use->second]));
      remarks.push_back(std::string(remarks[use->second]));
      continue;
    }
    auto place = place_on_original(to.address, facts);
    auto& standing = report.standings.emplace_back();
    standing.own = contains(facts.own_addresses, to.address);
    standing.known = standing.own || to.known;
    standing.on_original = !place.empty();
    // What is said of nearly every recipient would only teach the eye to skip it.
    if (standing.known) {
      remarks.emplace_back();
      continue;
    }
    const auto origin = standing.on_original ? Origin() : find_origin(to.address, report);
    const bool from_mail = origin.mail != nullptr && origin.mail->kind != SeenMail::Kind::event &&
                           origin.mail->kind != SeenMail::Kind::owner;
    if (to.on_event && place.empty() && !from_mail) place = "already on this event";
    auto remark = cat(to.answered ? "you have written to this address only through Postern; "
                                  : "first mail to this address; ",
                      !place.empty() ? std::string(place) : describe_origin(origin));
    standing.from_text = origin.mail && origin.place == Origin::Place::text;
    if (!familiar) familiar = familiar_addresses(facts);
    const auto likeness = check_likeness(report, to, standing, *familiar);
    if (!to.answered) warn_of_stranger(report, to.address, place, origin);
    remark += likeness;
    remarks.push_back(std::move(remark));
  }
}

void check_links(Report& report) {
  std::vector<std::pair<Severity, UsedLink>> links;
  for (const auto& used : trace_links(report)) links.emplace_back(weigh(used, report), used);
  std::ranges::stable_sort(links, [](auto& a, auto& b) { return a.first > b.first; });
  const auto named = std::min(links.size(), kNamedLinks);
  for (const auto& [level, used] : std::span(links).first(named)) {
    report.add(level, "link",
               cat("The link ", excerpt(used.link),
                   used.origin ? cat(" was first seen in ", cite(*used.origin), ".")
                               : " is in no mail that this agent read (origin unknown)."));
  }
  if (const auto rest = std::span(links).subspan(named); !rest.empty()) {
    const auto unknown =
        std::ranges::count_if(rest, [](auto& link) { return !link.second.origin; });
    report.add(rest.front().first, "link",
               cat("This has ", counted(std::ssize(rest), "more link"),
                   unknown > 0 ? cat(" (origin unknown for ", unknown, ")") : "", "."));
  }
}

}  // namespace postern::policy
