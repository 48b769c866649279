// A list of address patterns, as grants write them.
#pragma once

namespace postern::policy {

class AddressSet {};

}  // namespace postern::policy
