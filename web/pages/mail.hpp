// Mail as a card shows it.
#pragma once

#include "web/markup/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

// A name, the whole address, and what Postern remarks on it.
Html person(const PersonView& view);
// The mail that would leave. Its attachments lie below `url`.
Html outgoing_mail(const MailCard& mail, const LocalUrl& url);
// The mail that it answers or forwards, if there is one.
Html original_mail(const Frame& frame, const MailCard& mail, const LocalUrl& url);

}  // namespace postern::web
