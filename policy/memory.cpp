#include "policy/memory.hpp"

#include "policy/prose.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view kPublicDomains =
    "gmail.com googlemail.com mail.com email.com ymail.com rocketmail.com msn.com live.com "
    "icloud.com me.com mac.com aol.com aim.com web.de t-online.de freenet.de posteo.de posteo.net "
    "mailbox.org proton.me pm.me protonmail.com protonmail.ch tuta.com tuta.io tutanota.com "
    "tutanota.de hey.com duck.com mailfence.com runbox.com hushmail.com startmail.com disroot.org "
    "riseup.net zoho.com zohomail.com mail.ru inbox.ru bk.ru list.ru ya.ru rambler.ru ukr.net "
    "qq.com foxmail.com 163.com 126.com yeah.net sina.com naver.com daum.net hanmail.net "
    "rediffmail.com orange.fr wanadoo.fr free.fr sfr.fr laposte.net libero.it virgilio.it "
    "bluewin.ch seznam.cz wp.pl o2.pl onet.pl interia.pl uol.com.br bol.com.br comcast.net att.net "
    "verizon.net sbcglobal.net cox.net btinternet.com sky.com bigpond.com mailinator.com";
// These have a domain in many countries.
constexpr std::string_view kPublicNames = "yahoo hotmail outlook live gmx yandex fastmail aol";

bool is_public(std::string_view domain) {
  const auto labels = split(domain, '.');
  const bool is_registered =
      labels.size() == 2 || (labels.size() == 3 && is_one_of(labels[1], "co com"));
  return is_one_of(domain, kPublicDomains) || (is_registered && is_one_of(labels[0], kPublicNames));
}

}  // namespace

Result<std::string> memory_audience(std::string_view typed) {
  typed = trim(typed);
  if (iequals(typed, kEveryone) || typed == "*") return std::string(kEveryone);
  const auto pattern = AddressSet::canonical(typed);
  if (!pattern) {
    return invalid(cat(in_quotes(typed), " is no audience. Write everyone, a domain like ",
                       "*@example.org, or an address."));
  }
  if (pattern->starts_with("*@") && is_public(std::string_view(*pattern).substr(2))) {
    return invalid(cat("Anyone can get an address at ", pattern->substr(2),
                       ". Name one address there, or write everyone."));
  }
  return *pattern;
}

bool memory_covers(std::string_view audience, const Strings& people) {
  if (audience == kEveryone) return true;
  const auto named = AddressSet::parse({std::string(audience)});
  return named && !people.empty() && std::ranges::all_of(people, [&](const std::string& person) {
           const auto address = Address::parse(person);
           return address && named->allows(*address);
         });
}

Strings memory_readers(const Authority& authority, const Strings& people) {
  const auto& run = authority.confinement;
  return !run ? people : run->personal ? run->audience : Strings();
}

Decision decide_memory(const Authority& authority, std::string_view audience) {
  if (!has(authority, Ability::memory_propose))
    return deny(authority, "memory", "This token may not propose memories.");
  if (authority.confinement && !memory_covers(audience, authority.confinement->audience)) {
    return {Verdict::deny, "run.audience",
            "A run may propose a memory only for everyone, or for all the people on its mail."};
  }
  return {Verdict::hold, "memory", "Nothing is remembered until you approve it."};
}

}  // namespace postern::policy
