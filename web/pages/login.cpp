#include "web/pages/login.hpp"

#include "web/pages/layout.hpp"

namespace postern::web {
namespace {

// The script, on a page with no session, may "resume" the one that it remembers or "forget" it.
std::string_view memory_order(const LoginView& view) {
  if (view.ended) return "forget";
  return view.error.empty() ? "resume" : "keep";
}

}  // namespace

Response login_page(const LoginView& view, int status) {
  Html message;
  if (!view.error.empty()) {
    message.add(R"(<p class="login-error" role="alert">{}</p>)", Prose{view.error});
  } else if (view.ended) {
    message.add(R"(<p class="login-notice" role="status">You are logged out.</p>)");
  }
  const bool named = !view.user.empty();
  const Html user = named ? html(R"(<input id="user" name="user" value="{}" required
 autocomplete="username" autocapitalize="none" spellcheck="false">)",
                                 view.user)
                          : html(R"(<input id="user" name="user" required autofocus
 autocomplete="username" autocapitalize="none" spellcheck="false">)");
  const Html password = named ? html(R"(<input id="password" name="password" type="password"
 required autofocus autocomplete="current-password">)")
                              : html(R"(<input id="password" name="password" type="password"
 required autocomplete="current-password">)");
  return document("Log in",
                  html(R"(<body class="alone" data-memory="{}"><main>{}
<form class="panel login" method="post" action="/login"><h1>Log in</h1>
<p class="lead">Review what your agents want to send.</p>{}
<label for="user">User name</label>{}
<label for="password">Password</label>{}
<button class="primary">Log in</button></form>
<p class="hint">No login yet? Run <code>postern user add NAME</code> where Postern is installed.</p>
</main></body>)",
                       memory_order(view), brand(), message, user, password),
                  status);
}

}  // namespace postern::web
