// Actions of kind "memory": an agent proposes a sentence, and the owner decides who may be told it.
#pragma once

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/memory/store.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

// With a new id. Throws `invalid`, at the field `text` or `for`.
Memory checked_memory(std::string_view text, std::string_view audience, Time now);
// Stores it, unless the user has it already. Gives the one that is stored. Throws `limited`.
Memory remember(Core& core, Tx& tx, const User& user, const Memory& memory);
// "everyone", "anyone at example.org", or the address.
std::string audience_words(std::string_view audience);

class MemoryKind : public ActionKind {
 public:
  static constexpr const char* kName = "memory";

  MemoryKind(Core& core, Mailboxes& mailboxes)
      : ActionKind(kName, {.name = "Memory", .done = "Remembered"}),
        core_(core),
        mailboxes_(mailboxes) {}

  static Content content_of(const Memory& memory);
  static Memory memory_in(const Content& content);

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  Content edited(const Action& action, const Content& content, const TypedFields& form) override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
};

}  // namespace postern
