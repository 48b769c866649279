// Grants in plain words. An owner may approve a grant from these words alone, so they leave nothing
// out, and names that an agent chose stay inside quotes.
#include "policy/wording.hpp"

#include "policy/authority.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy {
namespace {

Strings people(const AddressSet& set, std::size_t limit) {
  auto out = set.patterns(limit);
  for (auto& pattern : out) {
    if (pattern.starts_with("*@")) pattern.replace(0, 2, "anyone at ");
  }
  return out;
}

void describe_read(const ReadGrant& read, Strings& out) {
  if (read.folders && read.folders->empty()) {
    out.emplace_back("May read no mail, since its list of folders is empty.");
    return;
  }
  out.push_back(
      cat("May read ", read.bodies ? "mail" : "the headers, but not the text, of mail",
          read.max_age ? cat(" up to ", describe_duration(*read.max_age), " old") : " of any age",
          " in ",
          read.folders ? listed_names(*read.folders) : "every folder but Junk, Trash and Drafts",
          read.bodies && read.attachments ? ", with attachments." : ", without attachments."));
  if (read.bodies && read.pictures) {
    out.emplace_back("May see attached photos and scanned pages, with any code that they show.");
  }
  if (!read.exclude_addresses.empty()) {
    out.push_back(cat("Cannot see mail from or to ",
                      listed(people(read.exclude_addresses, std::string::npos), "or"),
                      ", subdomains included."));
  }
  out.emplace_back(read.show_secrets
                       ? "Sees one-time codes and sign-in or password-reset links."
                       : "One-time codes and sign-in links are hidden where they are recognised.");
}

void describe_send(const SendGrant& send, Strings& out) {
  out.push_back(send.mode == SendMode::draft
                    ? cat("May write drafts to ", audience(send), ". It cannot send them.")
                    : cat("May write drafts and ask to send mail to ", audience(send),
                          ". Nothing leaves until the owner approves it."));
  out.push_back(cat("May write ", counted(send.per_day, "mail"), " a day, each to at most ",
                    counted(send.max_recipients, "recipient"),
                    send.attachments ? ", with attachments." : ", without attachments."));
}

void describe_organize(const OrganizeGrant& organize, Strings& out) {
  const auto& [folders, labels, unsubscribe] = organize;
  out.push_back(
      cat("May mark and flag the mail that it can read, ",
          folders.empty() ? "but not move it" : cat("and move it to ", listed_names(folders, "or")),
          ". It cannot delete mail."));
  if (!labels.empty()) {
    out.push_back(
        cat("May add and remove ",
            contains(labels, "*") ? "any label" : cat("the labels ", listed_names(labels)), '.'));
  }
  if (unsubscribe)
    out.emplace_back(
        "May ask to unsubscribe from mailing lists. Each request waits for the owner's approval.");
}

void describe_calendar(const CalendarGrant& calendar, Strings& out) {
  const auto& names = calendar.calendars;
  if (names && names->empty()) {
    out.emplace_back("May see no calendar, since its list of calendars is empty.");
    return;
  }
  const auto where = names ? listed_names(*names) : "every calendar";
  out.push_back(calendar.details
                    ? cat("May read the events of ", where, ".")
                    : cat("May see the busy times of ", where, ", and nothing else about them."));
  if (!calendar.write) return;
  const auto& guests = calendar.attendees;
  out.push_back(cat("May ask for ", counted(calendar.per_day, "calendar change"), " a day, ",
                    guests.everyone() ? "with any guest"
                    : guests.empty()
                        ? "without guests"
                        : cat("with no guests but ", listed(people(guests, std::string::npos))),
                    ". Nothing changes until the owner approves it."));
}

std::string describe_route(const HttpGrant& http) {
  const auto service = listed_names({http.service});
  if (http.methods.empty() || http.paths.empty()) {
    return cat("May not call the service ", service, ", since it lists no method or no path.");
  }
  return cat("May ", http.allow ? "call" : "ask to call", " the service ", service, " ",
             counted(http.per_day, "time"), " a day: ", listed(http.methods, "or"), " on ",
             listed_names(http.paths, "or"),
             contains(http.query, "*") ? ", with any query."
             : http.query.empty()      ? ", without a query."
                                  : cat(", with the query keys ", listed_names(http.query), "."),
             http.allow
                 ? " That needs no approval, so the service can learn whatever the token reads."
                 : " Each request waits for the owner's approval.");
}

std::string describe_model(const ModelGrant& model) {
  return cat("May call ",
             contains(model.models, "*") ? "any model"
             : model.models.empty()      ? "no model"
                                         : listed_names(model.models, "or"),
             " at ", listed_names({model.name}), " ", counted(model.per_day, "time"),
             " a day. That vendor can learn whatever the token reads.");
}

std::string describe_upstream(const UpstreamGrant& upstream) {
  const auto& tools = upstream.tools;
  return cat("May ", upstream.allow ? "call " : "ask to call ",
             contains(tools, "*") ? "any tool"
             : tools.empty()      ? "no tool"
                                  : listed_names(tools, "or"),
             " of the MCP server ", listed_names({upstream.name}), " ",
             counted(upstream.per_day, "time"), " a day.",
             upstream.allow
                 ? " That needs no approval, so the server can learn whatever the token reads."
                 : " Each call waits for the owner's approval.");
}

// A stranger may steer a run, so these words name no folder, account or address of the grant.
Strings describe_run(const Authority& authority) {
  const auto& run = *authority.confinement;
  Strings out{cat("This run was started for the mail ", run.mail_id, ".")};
  if (has(authority, Ability::read)) {
    out.push_back(cat("May read that mail, and ", run.seen_by ? "any other" : "those of its thread",
                      " that all on it have seen."));
  }
  if (has(authority, Ability::send)) {
    out.push_back(cat("May ask to send one mail, to none but ", listed(run.audience, "or"),
                      ". Nothing leaves unapproved."));
  } else if (has(authority, Ability::draft)) {
    out.push_back(cat("May write a draft to none but ", listed(run.audience, "or"), "."));
  }
  if (has(authority, Ability::organize)) out.emplace_back("May mark, flag and file that mail.");
  if (has(authority, Ability::unsubscribe))
    out.emplace_back("May ask to unsubscribe from its list.");
  if (has(authority, Ability::calendar_read)) {
    out.emplace_back(has(authority, Ability::calendar_details) ? "May read the owner's events."
                                                               : "May see when the owner is busy.");
  }
  if (has(authority, Ability::calendar_write)) {
    out.emplace_back("May ask for calendar changes, with no guests but the people on that mail.");
  }
  if (has(authority, Ability::http)) {
    for (const auto& grant : authority.links.back().grants) {
      for (const auto& route : grant->http) out.push_back(describe_route(route));
    }
  }
  if (has(authority, Ability::upstream)) {
    for (const auto& grant : authority.links.back().grants) {
      for (const auto& upstream : grant->upstreams) out.push_back(describe_upstream(upstream));
    }
  }
  if (has(authority, Ability::tell)) out.emplace_back("May tell and ask the owner things.");
  if (has(authority, Ability::memory_propose)) out.emplace_back("May propose memories.");
  if (has(authority, Ability::model)) out.emplace_back("May call a model.");
  return out;
}

}  // namespace

std::string listed(Strings items, std::string_view conjunction, std::size_t unlisted) {
  if (unlisted > 0) items.push_back(cat(unlisted, " more"));
  if (items.size() < 2) return join(items, "");
  const auto last = std::move(items.back());
  items.pop_back();
  return cat(join(items, ", "), ' ', conjunction, ' ', last);
}

std::string listed_names(const Strings& names, std::string_view conjunction) {
  Strings quoted;
  for (const auto& name : names) {
    std::string escaped;
    for (const char c : reveal_invisible(name, "")) {
      if (c == '\'' || c == '\\') escaped += '\\';
      escaped += c;
    }
    quoted.push_back(cat('\'', escaped, '\''));
  }
  return listed(std::move(quoted), conjunction);
}

std::string audience(const SendGrant& send, std::size_t limit) {
  if (send.recipients.everyone()) return "anyone";
  auto items = people(send.recipients, limit);
  const auto unlisted = send.recipients.size() - items.size();
  if (send.to_known) items.insert(items.begin(), "people the owner has written to");
  if (send.to_thread) items.insert(items.begin(), "people on the message being answered");
  return items.empty() ? "nobody" : listed(std::move(items), "and", unlisted);
}

Strings describe(const Grant& grant) {
  Strings out;
  if (grant.read) describe_read(*grant.read, out);
  if (grant.send) describe_send(*grant.send, out);
  if (grant.organize) describe_organize(*grant.organize, out);
  if (grant.calendar) describe_calendar(*grant.calendar, out);
  if (out.empty()) {
    out.emplace_back("May do nothing with mail.");
  } else if (grant.accounts && grant.accounts->empty()) {
    out = {"May do nothing with mail, since its list of accounts is empty."};
  } else if (grant.accounts) {
    out.push_back(cat("Works only in the account", grant.accounts->size() == 1 ? " " : "s ",
                      listed_names(*grant.accounts), "."));
  }
  for (const auto& http : grant.http) out.push_back(describe_route(http));
  for (const auto& upstream : grant.upstreams) out.push_back(describe_upstream(upstream));
  for (const auto& model : grant.models) out.push_back(describe_model(model));
  if (grant.may_tell) out.emplace_back("May leave messages and questions in the owner's queue.");
  if (grant.memory != MemoryAccess::none) {
    out.push_back(cat("May read the owner's memories for everyone and for the people on a mail",
                      grant.memory == MemoryAccess::propose ? ", and propose new ones." : "."));
  }
  if (grant.may_ask) out.emplace_back("May ask the owner for more rights.");
  return out;
}

Strings describe(const Authority& authority) {
  if (authority.confinement) return describe_run(authority);
  Strings out;
  // The token's own link is the last, and the one that its holder cares about most.
  for (auto link = authority.links.rbegin(); link != authority.links.rend(); ++link) {
    if (link != authority.links.rbegin()) {
      out.emplace_back("It was narrowed from another token, whose limits also hold:");
    }
    if (link->grants.empty()) return describe(Grant());
    for (const auto& grant : link->grants) {
      if (&grant != link->grants.data()) out.emplace_back("On request, the owner also allowed:");
      const auto sentences = describe(*grant);
      out.insert(out.end(), sentences.begin(), sentences.end());
    }
  }
  return out.empty() ? describe(Grant()) : out;
}

}  // namespace postern::policy
