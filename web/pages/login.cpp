#include "web/pages/layout.hpp"
#include "web/pages/pages.hpp"

namespace postern::web {
namespace {

// If the browser has a live session, the script may "resume" it at once. It must only "offer" that
// where there is something to read or do first.
std::string_view memory_order(const LoginView& view) {
  return view.error.empty() && view.step == LoginView::Step::login ? "resume" : "offer";
}

Html message(const LoginView& view) {
  if (!view.error.empty()) {
    return html(R"(<p class="login-error" role="alert">{}</p>)", Prose{view.error});
  }
  return view.ended ? html(R"(<p class="login-notice" role="status">You are logged out.</p>)")
                    : Html();
}

Html user_field(const LoginView& view) {
  const bool first_field = view.user.empty() && view.step != LoginView::Step::first;
  return html(R"(<label for="user">User name</label>{})",
              first_field ? html(R"(<input id="user" name="user" required autofocus
 autocomplete="username" autocapitalize="none" spellcheck="false">)")
                          : html(R"(<input id="user" name="user" value="{}" required
 autocomplete="username" autocapitalize="none" spellcheck="false">)",
                                 view.user));
}

Html secret_field(const LoginView& view, std::string_view label) {
  return html(R"(<label for="secret">{}</label>
<input id="secret" name="secret" class="code" value="{}" required autocomplete="off"
 autocapitalize="none" spellcheck="false">)",
              label, view.secret);
}

Html new_password_fields(std::string_view label) {
  return html(R"(<label for="password">{}</label>
<input id="password" name="password" type="password" required minlength="12"
 autocomplete="new-password" aria-describedby="length">
<small id="length">At least 12 characters.</small>
<label for="again">Once more</label>
<input id="again" name="again" type="password" required autocomplete="new-password">)",
              label);
}

Html login_form(const LoginView& view) {
  const Html password = view.user.empty()
                            ? html(R"(<input id="password" name="password" type="password"
 required autocomplete="current-password">)")
                            : html(R"(<input id="password" name="password" type="password"
 required autofocus autocomplete="current-password">)");
  const Html next = html(R"(<input type="hidden" name="next" value="{}">)", view.next);
  Html passkey;
  if (view.offers_passkey) {
    passkey.add(R"(<form class="passkey-login" method="post" action="/login" hidden>{}
<button data-proof="passkey">Use a passkey</button></form>)",
                next);
  }
  return html(
      R"(<div class="panel"><form class="login" method="post" action="/login">
<h1>Log in</h1><p class="lead">{}</p>{}
<p class="login-notice resume" hidden>You have logged in since. <a href="/">Go back to the page</a></p>{}
<label for="password">Password</label>{}{}
<button class="primary">Log in</button></form>{}</div>
<p class="hint">Locked out? <a href="/login/recover">Use a recovery code</a></p>)",
      view.next == "/" ? "Review what your agents want to send." : "Your link opens after this.",
      message(view), user_field(view), password, next, passkey);
}

Html first_form(const LoginView& view) {
  return html(R"(<form class="panel login" method="post" action="/login/first">
<h1>Welcome</h1><p class="lead">Make the first user, who will be the admin. The secret is in the
terminal where <code>postern serve</code> runs.</p>{}{}{}{}
<input type="hidden" name="zone"><button class="primary">Make the user</button></form>)",
              message(view), secret_field(view, "One-time secret"), user_field(view),
              new_password_fields("Password"));
}

Html recovery_form(const LoginView& view) {
  return html(R"(<form class="panel login" method="post" action="/login/recover">
<h1>Get back in</h1><p class="lead">A recovery code sets a new password, removes all your passkeys
and ends your sessions.</p>{}{}{}{}
<button class="primary">Reset my login</button></form>
<p class="hint">No code? Whoever owns the home can run <code>postern user passwd</code> and
<code>postern user reset-passkeys</code>.</p>
<p class="hint"><a href="/login">Back to the login</a></p>)",
              message(view), user_field(view), secret_field(view, "Recovery code"),
              new_password_fields("New password"));
}

}  // namespace

Response login_page(const LoginView& view, int status) {
  const auto page = [&](std::string_view title, const Html& form) {
    return document(title,
                    html(R"(<body class="alone" data-memory="{}"><main>{}{}</main></body>)",
                         memory_order(view), brand(), form),
                    status);
  };
  if (view.step == LoginView::Step::first) return page("Welcome", first_form(view));
  if (view.step == LoginView::Step::recover) return page("Get back in", recovery_form(view));
  return page("Log in", login_form(view));
}

}  // namespace postern::web
