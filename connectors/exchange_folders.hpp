// Exchange lists its calendar, contacts and the like among the mail folders, with nothing but their
// names to tell them apart.
#pragma once

#include "policy/values/folder.hpp"

namespace postern::connectors {

// Removes those folders and all below them. Unless the store is known to be Exchange, it takes
// nearly the whole set in one language, so that somebody's own "Notes" or "Tasks" stay.
void drop_exchange_folders(std::vector<Folder>& folders, bool is_exchange);

}  // namespace postern::connectors
