#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kCalendarTables = R"sql(
)sql";

}  // namespace postern
