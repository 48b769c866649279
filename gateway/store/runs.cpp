#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kRunTables = R"sql(
)sql";

}  // namespace postern
