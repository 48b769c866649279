#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kServiceTables = R"sql(
)sql";

}  // namespace postern
