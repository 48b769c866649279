// The feature of the people who log in. An admin may add, pause and remove others, but can see
// nothing of theirs, set no password, and let no agent go on.
#pragma once

#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/registry/registry.hpp"

namespace postern {

// What is unset stays as it is.
struct Profile {
  std::optional<std::string> time_zone, working_hours;
};

class Users : public Feature {
 public:
  Users(Core& core, Tokens& tokens, Logins& logins, Mailboxes& mailboxes, const Registry& registry)
      : core_(core), tokens_(tokens), logins_(logins), mailboxes_(mailboxes), registry_(registry) {}

  Declarations declare() override;

  // These are about the actor's own user.
  User set_profile(const Actor& actor, const Profile& profile);
  User set_paused(const Actor& actor, bool paused);
  // Who paused them last: "you", an admin's name, or whoever owns the home.
  std::string paused_by(const Actor& actor) const;
  // Runs `work` for the home's owner if the code is the one that they gave this user, which is then
  // spent. Without a code, it runs for the actor.
  void with_local_code(const Actor& actor, std::string_view code,
                       const std::function<void(const Actor&)>& work);
  // These three are only for the home's owner.
  User set_password(const Actor& actor, std::string_view password);
  User reset_passkeys(const Actor& actor);
  // A code with which the user can add one server on this machine or its network in the dashboard.
  std::string make_local_code(const Actor& actor);

  // These are for the home's owner or an admin. An admin cannot name themselves, so the last stays.
  std::vector<User> list(const Actor& actor) const;
  User find_other(const Actor& actor, std::string_view name) const;
  User add(const Actor& actor, const std::string& name, std::string_view password, bool admin,
           const Profile& profile);
  void pause(const Actor& actor, std::string_view name);
  User remove(const Actor& actor, std::string_view name);

 private:
  User change(std::int64_t id, const char* event, const std::function<void(Tx&, User&)>& apply,
              const std::string& by = "");
  void record_admin(Tx& tx, const Actor& actor, const char* event, const User& other) const;

  Core& core_;
  Tokens& tokens_;
  Logins& logins_;
  Mailboxes& mailboxes_;
  const Registry& registry_;
  std::mutex mutex_;
  std::map<std::int64_t, std::pair<std::string, Time>> local_codes_;  // By user, with their ends.
};

namespace store {
// When the backup was made, for a user who has not resumed since it was restored.
std::optional<Time> restored_from(sql::Connection& db, std::int64_t user_id);
}  // namespace store

}  // namespace postern
