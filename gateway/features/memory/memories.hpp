// The feature by which an agent writes like its owner: memories, and the context of a mail.
#pragma once

#include "gateway/features/mail/mail.hpp"
#include "gateway/features/memory/memory_kind.hpp"

namespace postern {

// What helps to answer one mail. All of it may be repeated to everyone on that mail.
struct MailContext {
  struct Passage {
    mirror::Summary mail;
    std::string text;
    bool is_cut = false;
  };
  std::vector<Passage> related, style;  // The oldest first.
  std::vector<Memory> memories;         // The narrowest first.
  Strings people;                       // Whom the memories cover.
  Strings notes;
};

// All that a tool can do with memories, as the call's token.
class AgentMemory {
 public:
  AgentMemory(Core& core, Mailboxes& mailboxes) : core_(core), mailboxes_(mailboxes) {}

  // Without an id: of a run's own mail, or else of the owner's mail to anyone.
  MailContext context(const Call& call, std::string id) const;
  Action propose(Call& call) const;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
};

class Memories : public Feature {
 public:
  Memories(Core& core, Mail& mail) : core_(core), mail_(mail) {}

  Declarations declare() override;

  std::vector<Memory> list(const Actor& actor) const;
  // Without an id, it adds one.
  Memory save(const Actor& actor, std::string_view id, std::string_view text,
              std::string_view audience);
  // False if the actor has no such memory.
  bool remove(const Actor& actor, std::string_view id);

 private:
  Core& core_;
  Mail& mail_;
  MemoryKind kind_{core_, mail_.mailboxes};
  AgentMemory for_agents_{core_, mail_.mailboxes};
};

namespace tools {
std::vector<Tool> memory(const AgentMemory& memory, const AgentMail& mail);
}  // namespace tools

}  // namespace postern
