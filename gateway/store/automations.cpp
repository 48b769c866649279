#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kAutomationTables = R"sql(
ALTER TABLE tokens ADD COLUMN run_id INTEGER;
ALTER TABLE tokens ADD COLUMN confinement TEXT NOT NULL DEFAULT '';
CREATE INDEX tokens_by_run ON tokens (run_id) WHERE run_id IS NOT NULL;
)sql";

}  // namespace postern
