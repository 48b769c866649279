#include "gateway/features/oauth/client_metadata.hpp"

#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestClientUrl = 512, kMostRedirects = 10, kLongestClientName = 100;

// Without whatever a browser might read in another way than net::Url does.
bool is_plain_url(std::string_view text) {
  const auto is_plain = [](char c) {
    return c > ' ' && c < 0x7f && !contains(std::string_view("\\\"<>#"), c);
  };
  const auto parts = split(text.substr(0, text.find('?')), '/');
  return text.size() <= kLongestClientUrl && std::ranges::all_of(text, is_plain) &&
         parts.size() > 2 && parts[2].find_first_of("%@") == npos;
}

std::string without_port(const Redirect& redirect) {
  const std::string_view text = redirect.text;
  const auto end = std::min(text.find_first_of("/?", text.find("//") + 2), text.size());
  return cat(redirect.host, text.substr(end).starts_with('/') ? "" : "/", text.substr(end));
}

}  // namespace

Result<Redirect> Redirect::parse(std::string_view text) {
  const auto url = net::Url::parse(text.substr(0, text.find('?')), "");
  if (url && is_plain_url(text)) {
    const bool is_loopback = contains(Strings{"localhost", "127.0.0.1", "::1"}, url->host);
    if (text.starts_with("https://") || (is_loopback && text.starts_with("http://")))
      return Redirect{std::string(text), url->host, is_loopback};
  }
  return invalid(cat(in_quotes(text), " cannot be a redirect. It must be an https:// URL, or an ",
                     "http:// URL on loopback, of at most ", kLongestClientUrl, " characters."));
}

std::string Redirect::with(
    const std::vector<std::pair<std::string_view, std::string_view>>& fields) const {
  auto url = text;
  for (const auto& [name, value] : fields) {
    if (!value.empty())
      url += cat(contains(url, '?') ? '&' : '?', name, '=', percent_encoded(value));
  }
  return url;
}

Result<ClientMetadata> ClientMetadata::read(const json::object& given) {
  const auto name = text_at(given, "client_name");
  ClientMetadata client{.name = std::string(utf8_prefix(trim(name), kLongestClientName))};
  const auto redirects = strings_at(given, "redirect_uris");
  if (redirects.empty() || redirects.size() > kMostRedirects)
    return invalid(cat("`redirect_uris` must list from 1 to ", kMostRedirects, " URLs."));
  std::ranges::copy_if(redirects, std::back_inserter(client.redirects),
                       [](const auto& text) { return static_cast<bool>(Redirect::parse(text)); });
  if (client.redirects.empty()) return Redirect::parse(redirects.front()).error();
  return client;
}

Result<ClientMetadata> ClientMetadata::read_document(std::string_view id, std::string_view text) {
  const auto parsed = parse_json(text);
  if (!parsed || !parsed->is_object()) return invalid("It is not a JSON object.");
  const auto& given = parsed->get_object();
  if (text_at(given, "client_id") != id) return invalid("Its `client_id` is not its own URL.");
  if (given.contains("client_secret")) return invalid("It holds a secret, which anyone can read.");
  auto found = read(given);
  if (!found) return found;
  auto client = std::move(found).value();
  if (client.name.empty()) return invalid("It has no `client_name`.");
  client.id = id;
  return client;
}

Result<Redirect> ClientMetadata::redirect(std::string_view asked) const {
  auto wanted = Redirect::parse(asked.empty() && redirects.size() == 1 ? redirects.front() : asked);
  if (!wanted) return wanted;
  for (const auto& text : redirects) {
    if (text == wanted->text) return wanted;
    if (text.starts_with("http:") && wanted->text.starts_with("http:") &&
        without_port(Redirect::parse(text).value()) == without_port(*wanted))
      return wanted;
  }
  return invalid(
      cat("This link would hand your token to ", wanted->host, ", at an address that the ",
          "client has not declared. Nothing was connected. Start again from the client."));
}

Result<net::Followed> document_url(std::string_view id) {
  auto link = names_document(id) && is_plain_url(id) ? net::follow(id, id) : std::nullopt;
  // Dot segments are gone from the path by now, so an id that has any no longer holds it.
  if (link && link->path != "/" && id.substr(0, id.find('?')).ends_with(link->path) &&
      id.find("/./") == npos && id.find("/../") == npos)
    return std::move(*link);
  return invalid(
      cat(in_quotes(id), " cannot be a client's id. It must be an https:// URL with a path."));
}

}  // namespace postern
