// The dashboard's pages, as functions from plain values to responses with their security headers.
//
// They link and post to these routes, where B is Frame::base and every form under B has `csrf`:
//   GET  /, /login, /assets/NAME      POST /login (user, password, next)
//   GET  B/[?from=N], B/drafts, B/history[?q=&state=&kind=&before=], B/hidden[?before=X], B/stamp
//   GET  B/actions/ID, B/drafts/ID, and under either …/files/FILE, …/original and …/formatted
//   GET and POST …/edit under either (digest, the editor's fields, drop-FILE, upload)
//   POST B/actions/ID/approve (digest, seen, despite; for a permission also span: hour, token)
//   POST B/actions/ID/reject (note), …/settle (outcome: sent, not-sent), …/undo, …/take-back
//   POST B/actions/ID/retry, …/try-now, …/dismiss, …/to-drafts (digest), …/whole (digest)
//   POST B/reject (pick and group, any number; note), B/restore (batch)
//   POST B/drafts/ID/send (digest, seen, despite), …/release (digest, seen), …/discard
//   POST B/logout
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "web/http.hpp"
#include "web/views/views.hpp"

namespace postern::web {

Response list_page(const Frame& frame, const ListView& view, int status = 200);

Response hidden_page(const Frame& frame, const HiddenView& view);
// With no frame, it leads back to the login.
Response error_page(const Frame* frame, int status, std::string_view message);

// A file of web/assets/, by its whole path.
std::optional<Response> asset(std::string_view path);
// 303 to a path of this origin.
Response redirect(std::string_view path);
Response plain_text(std::string text);
// A stranger's HTML, for a frame in which it can run, load and send nothing. If there is none, the
// words of `otherwise`.
Response foreign_html(std::string_view mail, std::string_view otherwise);
// Bytes that the browser saves and never renders.
Response download(std::string_view filename, std::string bytes);

// The page on which a session begins.
struct LoginView {
  std::string user;  // As typed before.
  std::string error;
  bool ended = false;  // The owner has just logged out.
  enum class Step { login, first, recover };
  Step step = Step::login;
  std::string secret;  // The first login's secret or a recovery code, as typed before.
  bool offers_passkey = false;
  std::string next = "/";  // The page to go on to, below the session's prefix.
};

Response login_page(const LoginView& view, int status = 200);

}  // namespace postern::web
