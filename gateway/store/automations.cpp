#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kAutomationTables = R"sql(
)sql";

}  // namespace postern
