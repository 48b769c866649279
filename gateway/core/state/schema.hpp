#pragma once

#include <span>

#include "gateway/base/sqlite.hpp"

namespace postern {

// Entry N takes the state database from version N to N + 1. A released entry never changes.
std::span<const sql::Literal> state_migrations();

// Each of these migrations stands beside the queries on its tables.
extern const sql::Literal kServiceTables;
extern const sql::Literal kRunTables;
extern const sql::Literal kAutomationTables;
extern const sql::Literal kProofTables;
extern const sql::Literal kNoticeTables;
extern const sql::Literal kSignInTables;
extern const sql::Literal kUpkeepTables;

// Runs the missing migrations, all or none. Throws Error for a version beyond them.
void migrate(sql::Connection& db, std::span<const sql::Literal> migrations);

}  // namespace postern
