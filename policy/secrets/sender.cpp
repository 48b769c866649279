// The address comes from strangers' mail, and may be forged.
#include "policy/secrets/sender.hpp"

#include "policy/prose.hpp"

namespace postern::policy::secrets {
namespace {

// Stems may stand anywhere among the letters of a local part. Names must be a whole word of it.
constexpr std::string_view kSecurityStems =
    "security verify verific password signin login authentic sicherheit securit seguridad "
    "seguranca sicurezza beveiliging bezpiecz sakerhet sikkerhe turvallisuus tietoturva biztonsag "
    "guvenlik bezpecnost zabezpeceni keamanan accountprotection";
constexpr std::string_view kSecurityNames = "auth otp mfa sso identity recovery reset secure";
constexpr std::string_view kSecurityHosts = "account accounts accountprotection auth login id sso";
constexpr std::string_view kTradeStems =
    "newsletter receipt invoice billing booking reservation shipping shipment tracking delivery "
    "marketing ticket digest weekly boletin hirlevel nieuwsbrief nyhetsbrev uutiskirje";
constexpr std::string_view kTradeNames = "order orders news offers deals promo shop store sales";
constexpr std::string_view kReportStems =
    "newsletter digest weekly briefing headlines bulletin boletin nieuwsbrief nyhetsbrev bugzilla";
constexpr std::string_view kReportNames =
    "news daily editor editors git commits bugs issues builds";
constexpr std::string_view kMachineStems =
    "noreply notreply dontreply notif automat mailer daemon postmaster webmaster confirm activat "
    "registr support service customer account nichtantworten keineantwort nepasrepondre norespon "
    "naorespond nonrispondere nietbeantwoorden nieodpowiadaj neodpov ikkesvar svarikke ejsvar "
    "svarainte eivastau alavastaa nevalaszolj "
    "helpdesk servicedesk servicio servizio servico serwis palvelu klanten kunde asiakas client "
    "ugyfel zakaznik musteri pelanggan atendimento atencion assisten asistencia obsluga banking";
constexpr std::string_view kMachineNames =
    "info hello team help alert alerts admin system robot bot auto mail email welcome updates "
    "hi hey contact kontakt soporte suporte podpora helpdesk app id members portal online "
    "care accounts equipe equipo hola bonjour hallo ciao contacto contato contatti hilfe aide "
    "ayuda ajuda pomoc bok tuki destek bilgi bantuan hotro cskh huduma msaada pagalba "
    "klienditugi";
constexpr std::string_view kProviders =
    "gmail googlemail outlook hotmail live yahoo icloud me aol proton protonmail gmx web fastmail";

// Goes through a list without allocating, since this runs for every mail.
bool has_stem(std::string_view letters, std::string_view stems) {
  for (std::size_t at = 0; at < stems.size();) {
    const auto end = std::min(stems.find(' ', at), stems.size());
    if (letters.find(stems.substr(at, end - at)) != npos) return true;
    at = end + 1;
  }
  return false;
}

}  // namespace

Sender::Sender(const Provenance& provenance)
    : automatic(provenance.automatic), bulk(provenance.automatic), known(provenance.known) {
  const auto at = provenance.from.rfind('@');
  if (at == npos) return;
  // What follows a plus sign is a tag. RFC 5321 section 4.5.3.1.1 gives the length.
  auto local =
      lower(provenance.from.substr(0, std::min(at, provenance.from.find('+'))).substr(0, 64));
  std::ranges::replace_if(local, [](char c) { return !is_letter(c); }, ' ');
  auto letters = local;
  std::erase(letters, ' ');
  const auto words = split(local, ' ');
  const auto among = [&](std::string_view stems, std::string_view names) {
    return has_stem(letters, stems) ||
           std::ranges::any_of(words, [&](auto word) { return is_one_of(word, names); });
  };
  const auto domain = provenance.from.substr(at + 1);
  const auto host = lower(domain.substr(0, domain.find('.')));
  // People mostly write as first.last@, and at a provider that anyone may use.
  may_be_role = !letters.empty() && provenance.from.substr(0, at).find('.') == npos &&
                !is_one_of(host, kProviders);
  trade = among(kTradeStems, kTradeNames);
  reports = among(kReportStems, kReportNames);
  security = among(kSecurityStems, kSecurityNames) || istarts_with(provenance.from, "2fa");
  automatic = automatic || security || trade || among(kMachineStems, kMachineNames);
  security = security || (automatic && !trade && domain.find('.') != domain.rfind('.') &&
                          is_one_of(host, kSecurityHosts));
}

}  // namespace postern::policy::secrets
