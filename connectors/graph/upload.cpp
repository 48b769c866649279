// https://learn.microsoft.com/graph/outlook-large-attachments
#include "connectors/graph/upload.hpp"

#include "connectors/graph/message.hpp"
#include "connectors/mime/detach.hpp"
#include "connectors/net/url.hpp"

namespace postern::connectors::graph::mail {
namespace {

constexpr std::size_t kUploadRange = std::size_t{3} << 20;
constexpr Seconds kUploadTime{600};

json::object created(const http::Response& response, std::string_view action) {
  if (response.status == 413 || fault_code(response) == "ErrorMessageSizeExceeded") {
    throw Error(Code::too_large, "Microsoft takes no mail that is so large. Attach less.");
  }
  if (response.status / 100 != 2) throw refusal(action, response);
  return body_of(response);
}

json::object post_json(Client& client, std::string target, const json::object& body) {
  return created(client.send({.method = "POST",
                              .target = std::move(target),
                              .headers = {{"Content-Type", "application/json"}},
                              .body = to_text(body),
                              .timeout = kUploadTime}),
                 "attach a file");
}

// The URL holds its own permission, so the token stays away from it.
void put_ranges(const GraphLogin& login, std::string_view url, std::string_view bytes,
                const net::Signal* cancel) {
  const auto link = net::follow(login.url, url);
  const auto host = link ? '.' + link->url.host : "";
  if (!link || link->url.scheme != "https" ||
      !(host.ends_with(".office.com") || host.ends_with(".office365.com") ||
        host.ends_with(".outlook.com") || host.ends_with(".live.com") ||
        link->url.host == net::Url::parse(login.url, "")->host)) {
    throw Error(Code::upstream,
                "Microsoft named a place for the upload that is not its own. Try again later.");
  }
  const auto server = http::Client::to_url(link->url.origin(), login.ca_pem);
  for (std::size_t at = 0; at < bytes.size(); at += kUploadRange) {
    const auto range = bytes.substr(at, kUploadRange);
    const auto response =
        server->send({.method = "PUT",
                      .target = cat(link->path, '?', link->query),
                      .headers = {{"Content-Type", "application/octet-stream"},
                                  {"Content-Range", cat("bytes ", at, '-', at + range.size() - 1,
                                                        '/', bytes.size())}},
                      .body = std::string(range),
                      .timeout = kUploadTime,
                      .cancel = cancel});
    created(response, "take a file");
    // Only 201 says that the file is whole.
    if (at + range.size() == bytes.size() && response.status != 201)
      throw refusal("take a file", response);
  }
}

void attach_file(Client& client, const GraphLogin& login, const std::string& id,
                 const mime::File& file, const net::Signal* cancel) {
  const auto path = message_path(id) + "/attachments";
  json::object about{{"name", file.filename.empty() ? "attachment" : file.filename},
                     {"contentType", file.content_type},
                     {"isInline", !file.content_id.empty()}};
  if (!file.content_id.empty()) about["contentId"] = file.content_id;
  if (file.bytes.size() <= kLargestInOneRequest) {
    about["@odata.type"] = "#microsoft.graph.fileAttachment";
    about["contentBytes"] = base64(file.bytes);
    post_json(client, path, about);
    return;
  }
  about["attachmentType"] = "file";
  about["size"] = file.bytes.size();
  const auto session =
      post_json(client, path + "/createUploadSession", {{"AttachmentItem", std::move(about)}});
  put_ranges(login, text_at(session, "uploadUrl"), file.bytes, cancel);
}

}  // namespace

json::object create_draft(Client& client, const GraphLogin& login, std::string_view message,
                          const net::Signal* cancel) {
  const auto parts = message.size() > kLargestInOneRequest ? mime::detach_files(message)
                                                           : mime::Detached{std::string(message)};
  // MIME is taken only here, and lands in Drafts.
  auto draft = created(client.send({.method = "POST",
                                    .target = "/me/messages",
                                    .headers = {{"Content-Type", "text/plain"}},
                                    .body = base64(parts.message)}),
                       "save the draft");
  const auto id = text_at(draft, "id");
  if (id.empty())
    throw Error(Code::upstream,
                "Microsoft did not confirm the draft. Look in Drafts before trying again.");
  try {
    for (const auto& file : parts.files) attach_file(client, login, id, file, cancel);
  } catch (const Error&) {
    discard_draft(client, id);
    throw;
  }
  return draft;
}

void discard_draft(Client& client, const std::string& id) {
  try {
    client.send({.method = "DELETE", .target = message_path(id)});
  } catch (const Error&) {
    // The caller reports what went wrong before.
  }
}

}  // namespace postern::connectors::graph::mail
