// The card on which the owner decides, and which later says what came of it.
#pragma once

#include "web/markup/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

Html card(const Frame& frame, const CardView& view);

// Null for a card of another kind.
const MailCard* mail_of(const CardView& view);
// Where it stands. Empty while it only waits for the owner.
Html outcome(const Frame& frame, const CardView& view);
// The buttons, if there is anything to decide.
Html decision(const Frame& frame, const CardView& view);
// In place of the content of a card that is being edited.
Html editor(const Frame& frame, const CardView& view);
// The form that takes back an approval, or a batch of rejections.
Html undo_form(const Frame& frame, const UndoView& undo);

// What the owner changed in the agent's mail.
Html changes(const EditView& edit);

// A name, the whole address, and what Postern remarks on it.
Html person(const PersonView& view);
Html received(const Frame& frame, const ReceivedView& mail);
// The mail that would leave. Its attachments lie below `url`.
Html outgoing_mail(const Frame& frame, const MailCard& mail, const LocalUrl& url);
// The mail that it answers or forwards, if there is one.
Html original_mail(const Frame& frame, const MailCard& mail, const LocalUrl& url);

}  // namespace postern::web
