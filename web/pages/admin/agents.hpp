// The pages about tokens. A mail's words and an action's title come from strangers and agents.
#pragma once

#include "web/pages/admin/activity.hpp"

namespace postern::web {

struct TokenLine {
  std::string id;
  std::string name;
  std::string state;  // "active", "expired" or "revoked".
  Strings abilities;  // A word or two for each.
  Moment created = 0;
  std::optional<Moment> expires;
  bool sandboxed = false;
  std::string problem;
  bool can_change = false;
  std::string client, client_host;  // If it was made by signing in.
};

struct MailLine {
  PersonView from;
  std::string subject;
  Moment date = 0;
};

struct TokensView {
  std::vector<TokenLine> live, ended;
  std::string url;  // At which clients sign in.
  bool has_accounts = false;
};

struct TokenView {
  TokenLine token;
  Strings words;
  std::vector<TokenLine> narrowed;
  std::int64_t listed = 0, opened = 0, files = 0;
  bool shares_readings = false;  // With the token that it was narrowed from.
  std::vector<MailLine> read;    // Dated when they were read.
  std::vector<ItemView> asked;
  std::vector<EntryView> denied;
};

// What a new token can be given.
struct Grantable {
  Strings accounts, services, models;
  Strings folders;
  std::map<std::string, Strings> offered;  // The models that each vendor lists.
  // For each MCP server its pinned tools, with what it says of each.
  std::map<std::string, std::vector<std::pair<std::string, std::string>>> upstreams;
};

struct PreviewView {
  std::string name;
  Strings words;
  std::string expiry;  // A sentence.
  bool has_accounts = false;
  Strings folders;
  std::vector<MailLine> newest;
  Strings caveats;
  // For a token that is being changed:
  bool changes = false;
  Strings gained, lost;
};

struct Snippet {
  std::string heading;
  std::string advice;
  std::string text;
};

struct SecretView {
  TokenLine token;
  std::string secret;
  std::string warning;
  Snippet sandboxed;
  std::vector<Snippet> clients;
};

Response tokens_page(const Frame& frame, const TokensView& view);
Response token_page(const Frame& frame, const TokenView& view);
// The field `way` chooses the form: "preset", "form" or "toml". The fields of the second are named
// like the keys of a grant. With the field `id`, it changes that token.
Response new_token_page(const Frame& frame, const FormState& state, const Grantable& grantable);
// Its forms post `typed` again.
Response preview_page(const Frame& frame, const PreviewView& view, const Form& typed);
Response secret_page(const Frame& frame, const SecretView& view);

// For the pages that show a grant or a list of mails.
Html sentences(const Strings& words);
Html mail_table(const Frame& frame, std::string_view when, const std::vector<MailLine>& mails);
Html request_table(const Frame& frame, const std::vector<ItemView>& items);
const std::vector<Choice>& preset_choices();
// The usual spans and the chosen one. A token that `changes` can keep its own.
std::vector<Choice> expiries(const std::string& chosen, bool changes);
// A box for each, named "accounts.NAME".
Html account_boxes(const Fields& fields, const Strings& accounts);

}  // namespace postern::web
