// The tables of the state, of the core and of every feature, and the migrations between formats.
#pragma once

#include <span>

#include "gateway/base/sqlite.hpp"

namespace postern {

// The statements that bring the state to a format. A released one never changes.
struct Migration {
  int format;
  sql::Literal statements;
};

// The first makes the oldest format that was released, from an empty file.
std::span<const Migration> state_migrations();
// Runs the missing migrations, all or none. Throws Error for a format that is none of theirs.
void migrate(sql::Connection& db, std::span<const Migration> migrations);

}  // namespace postern
