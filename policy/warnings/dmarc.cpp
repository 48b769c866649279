// Reads Authentication-Results (RFC 8601). The owner's server writes its own on top, and the sender
// can write any number below them, under any name.
#include "policy/prose.hpp"
#include "policy/warnings/report.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view kMicrosoft = "mx.microsoft.com";

// The header in lower case, without comments and quoted strings (RFC 8601 section 2.2): both may
// hold text that the sender chose. If one is never closed, nothing is dropped.
std::string without_comments(std::string_view header) {
  std::string out;
  int comments = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const char c = header[i];
    if (c == '\\' && (quoted || comments > 0)) {
      ++i;
    } else if (c == '"' && comments == 0) {
      quoted = !quoted;
    } else if (!quoted && (c == '(' || (c == ')' && comments > 0))) {
      comments += c == '(' ? 1 : -1;
      out += ' ';
    } else if (!quoted && comments == 0) {
      out += c;
    }
  }
  return lower(quoted || comments > 0 ? header : out);
}

struct MethodResult {
  std::string method, verdict;
  std::string domain;  // Of header.from (RFC 7489 section 11.2), if it names one.
  std::string signer;  // The domain of header.d or header.i.
};

std::string property_in(std::string_view result, std::string_view lead) {
  const auto at = result.find(lead);
  const auto value = at == npos ? "" : result.substr(at + lead.size());
  return std::string(value.substr(0, value.find(' ')));
}

void add_results(std::string_view header, std::vector<MethodResult>& results) {
  const auto plain = without_comments(header);
  for (const auto clause : split(plain, ';')) {
    const auto equals = clause.find('=');
    if (equals == npos) continue;
    const auto rest = trim(clause.substr(equals + 1));
    auto signer = property_in(rest, " header.d=");
    if (signer.empty()) signer = property_in(rest, " header.i=");
    results.push_back({std::string(trim(clause.substr(0, std::min(equals, clause.find('/'))))),
                       {rest.begin(), std::ranges::find_if_not(rest, is_letter)},
                       property_in(rest, " header.from="),
                       signer.substr(signer.find('@') + 1)});
  }
}

bool is_written_by(std::string_view header, std::string_view server) {
  const auto plain = without_comments(header);
  // A comment or a quotation that is never closed may hide the server's own verdict.
  if (server.empty() || plain.find_first_of("(\"") != npos) return false;
  const auto first = trim(std::string_view(plain).substr(0, plain.find(';')));
  // Microsoft often leaves the id out, and begins with the first result.
  if (server == kMicrosoft && first.starts_with("spf=")) return plain.find("compauth=") != npos;
  const auto id = first.substr(0, first.find(' '));
  if (id.find('=') != npos) return false;
  return server.starts_with("*.") ? id.ends_with(server.substr(1)) : id == server;
}

struct Verdicts {
  Verdicts(Views headers, std::string_view server) {
    // These write a single header, so a second one under their name is the sender's.
    const bool single = server == kMicrosoft || is_one_of(server, "mx.google.com *.yahoo.com");
    bool leading = true;
    for (const auto header : headers) {
      leading = leading && is_written_by(header, server);
      add_results(header, leading ? own : others);
      leading = leading && !single;
    }
  }

  static bool has(const std::vector<MethodResult>& results, std::string_view methods,
                  std::string_view verdicts) {
    return std::ranges::any_of(results, [&](const MethodResult& result) {
      return is_one_of(result.method, methods) && is_one_of(result.verdict, verdicts);
    });
  }

  bool own_pass_for(std::string_view domain) const {
    return has(own, "dmarc", "pass") && std::ranges::all_of(own, [&](const MethodResult& result) {
             return result.method != "dmarc" ||
                    (result.verdict == "pass" && result.domain == domain);
           });
  }

  std::vector<MethodResult> own, others;
};

}  // namespace

bool passed_dmarc(Views authentication_results, std::string_view auth_server,
                  std::string_view domain) {
  const Verdicts verdicts(authentication_results, auth_server);
  return !domain.empty() && verdicts.own_pass_for(domain) &&
         !Verdicts::has(verdicts.others, "dmarc", "fail");
}

bool passed_dkim(Views authentication_results, std::string_view auth_server,
                 std::string_view signer) {
  return std::ranges::any_of(Verdicts(authentication_results, auth_server).own,
                             [&](const MethodResult& result) {
                               return result.method == "dkim" && result.verdict == "pass" &&
                                      !signer.empty() && result.signer == signer;
                             });
}

// A failure counts whoever reports it, since no forger gains by one. A pass is not reported: it
// vouches for a domain and not for a person.
void check_dmarc(Report& report, const OriginalMail& original) {
  const Verdicts verdicts(original.authentication_results, original.auth_server);
  auto all = verdicts.own;
  all.insert(all.end(), verdicts.others.begin(), verdicts.others.end());
  const auto mail = cat("The mail being ", original.forwarded ? "forwarded" : "answered");
  const auto from = shown_address(original.mail.from);
  const auto doubt = cat(", so it may not be from ", from, ".");
  const bool passed =
      verdicts.own_pass_for(original.mail.from.substr(original.mail.from.rfind('@') + 1));
  if (Verdicts::has(all, "dmarc", "fail")) {
    const bool own = Verdicts::has(verdicts.own, "dmarc", "fail");
    report.add(
        original.forwarded || passed ? Severity::caution : Severity::danger, "dmarc_fail",
        cat(mail, " failed ", own ? "your provider's" : "a mail server's", " DMARC check", doubt));
  } else if (passed) {
    return;
  } else if (Verdicts::has(all, "spf dkim compauth", "fail")) {
    report.add(Severity::caution, "auth_fail",
               cat(mail, " failed a mail server's check of its sender", doubt));
  } else if (Verdicts::has(all, "dmarc", "temperror permerror")) {
    report.add(
        Severity::note, "dmarc_error",
        cat(mail, " names ", from, " as its sender, and your provider could not check that."));
  }
}

}  // namespace postern::policy
