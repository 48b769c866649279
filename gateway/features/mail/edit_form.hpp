// A mail as the fields of the card's editor, and the way back.
#pragma once

#include "gateway/features/mail/edit.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

web::EditForm editor_of(const web::MailCard& mail, const MailPayload& payload,
                        const std::string& zone);
// Throws Error, at the field at fault.
MailEdit read_editor(const TypedFields& form);

// People as they are typed on one line, and the way back.
std::string typed_people(const std::vector<web::PersonView>& people);
std::vector<Person> people_typed(std::string_view text);

}  // namespace postern
