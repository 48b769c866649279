#include "gateway/store/schema.hpp"

namespace postern {

constinit const sql::Literal kProofTables = R"sql(
)sql";

}  // namespace postern
