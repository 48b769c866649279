// What a token may do. What is not granted is denied.
#pragma once

#include "policy/address_set.hpp"
#include "policy/values/time.hpp"

namespace postern::policy {

struct ReadGrant {
  std::optional<Strings> folders;  // Unset: all but Junk, Trash and Drafts.
  std::optional<Seconds> max_age;
  AddressSet exclude_addresses;
  bool bodies = true;
  bool attachments = false;
  bool pictures = false;  // Only with attachments.
  bool show_secrets = false;
};

enum class SendMode { draft, approve };

struct SendGrant {
  SendMode mode = SendMode::draft;
  bool to_thread = false;
  bool to_known = false;
  AddressSet recipients;
  int max_recipients = 10;
  int per_day = 50;
  bool attachments = false;
};

struct OrganizeGrant {
  Strings folders;  // Names. "Filed/*" is any folder below that one.
  Strings labels;   // The same, or "*" for any.
  bool unsubscribe = false;
};

struct CalendarGrant {
  std::optional<Strings> calendars;  // Unset: all.
  bool details = false;              // Otherwise it sees only when the owner is busy.
  bool write = false;                // May propose changes, which are held.
  AddressSet attendees;
  int per_day = 50;
};

struct HttpGrant {
  std::string service;
  Strings methods;     // In upper case.
  Strings paths;       // * is one segment, ** any number.
  Strings query;       // The keys allowed, or "*".
  bool allow = false;  // Otherwise each request is held.
  int per_day = 200;
};

struct ModelGrant {
  std::string name;
  Strings models;  // Names, which may end in *.
  int per_day = 500;
};

struct UpstreamGrant {
  std::string name;
  Strings tools;       // Names, in which * stands for anything.
  bool allow = false;  // Then the names are exact. Otherwise each call is held.
  int per_day = 1000;
};

enum class MemoryAccess { none, read, propose };

struct Grant {
  std::optional<Seconds> expires = std::chrono::days(90);  // Unset: never.
  std::optional<Strings> accounts;  // Unset: no limit here; a root token's list is fixed when made.
  bool may_ask = false;
  bool may_tell = false;
  MemoryAccess memory = MemoryAccess::none;
  std::optional<ReadGrant> read;
  std::optional<SendGrant> send;
  std::optional<OrganizeGrant> organize;
  std::optional<CalendarGrant> calendar;
  std::vector<HttpGrant> http;
  std::vector<ModelGrant> models;
  std::vector<UpstreamGrant> upstreams;
};

// Errors name the line. An unknown key is an error.
Result<Grant> parse_grant_toml(std::string_view text);
// The same keys as a JSON object. Errors name the key.
Result<Grant> parse_grant_json(std::string_view text);
// The stored form, with every default written out. parse_grant_json reads it back.
std::string to_json(const Grant& grant);

Strings preset_names();
Result<Grant> preset(std::string_view name);

// The grant in plain words, a sentence for each thing that it allows. Leaves out `expires`.
Strings describe(const Grant& grant);

}  // namespace postern::policy
