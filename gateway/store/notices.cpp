#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kNoticeTables = R"sql(
)sql";

}  // namespace postern
