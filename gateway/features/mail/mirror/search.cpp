// View::search: one list out of several accounts, and its pages. The agent supplies the cursor.

#include "gateway/features/mail/mirror/finder.hpp"

namespace postern::mirror {
namespace {

// The last message of a page. A position would count the hidden mail of its second.
struct Cursor {
  Time second;
  std::string id;

  std::string str() const { return cat('s', to_unix(second), '-', id); }

  static Cursor parse(std::string_view text) {
    const auto parts = split(text.substr(1), '-');
    const auto seconds = parts.size() == 2 ? parse_integer(parts[0]) : std::nullopt;
    if (text.front() != 's' || !seconds || *seconds > kLastSecond || !is_message_id(parts[1])) {
      throw invalid(
          "That is not a cursor of a search. Pass a next_cursor as it came, or leave it out.");
    }
    return {from_unix(*seconds), std::string(parts[1])};
  }
};

struct Hit {
  Time second;
  Summary summary;
};

}  // namespace

std::vector<Account*> View::searched(const Search& search) const {
  std::vector<Account*> chosen;
  Strings accounts;
  Strings folders;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      if (!scoped.covers_account()) return;
      accounts.push_back(account->name());
      if (!search.account.empty() && !iequals(search.account, account->name())) return;
      // Until its folders are known, an account may have any.
      bool has_folder = search.folder.empty() || !scoped.reader().meta().listed;
      if (!has_folder) {
        for (const auto* row : scoped.folders()) {
          has_folder = has_folder || row->folder.is_called(search.folder);
          if (!contains(folders, row->folder.name)) folders.push_back(row->folder.name);
        }
      }
      if (has_folder) chosen.push_back(account.get());
    });
  }
  const auto missing = [](std::string_view kind, std::string_view name, const Strings& known) {
    return Error(Code::not_found, cat("There is no ", kind, ' ', in_quotes(name), " to read.",
                                      known.empty() ? "" : ' ' + suggestion(name, known)));
  };
  const auto is_named = [&](const std::string& name) { return iequals(name, search.account); };
  if (!search.account.empty() && std::ranges::none_of(accounts, is_named)) {
    throw missing("account", search.account, accounts);
  }
  if (!search.folder.empty() && chosen.empty()) throw missing("folder", search.folder, folders);
  return chosen;
}

// Within one second, the accounts come in their own order.
Page View::search(const Search& search) const {
  const auto accounts = searched(search);
  std::vector<Position> starts(accounts.size(), kEndless);
  if (!search.cursor.empty()) {
    const auto cursor = Cursor::parse(search.cursor);
    // If its message has left the scope, the whole second comes again, so that none is missed.
    std::ranges::fill(starts, first_position(cursor.second + Seconds(1)) - 1);
    for (std::size_t i = 0; i < accounts.size(); ++i) {
      look(*accounts[i], [&](ScopedReader& scoped) {
        const auto visible = scoped.see(cursor.id);
        if (!visible || time_at(visible->row.position) != cursor.second) return;
        std::fill_n(starts.begin(), i, first_position(cursor.second) - 1);
        starts[i] = visible->row.position - 1;
      });
    }
  }

  const auto limit = std::max<std::size_t>(search.limit, 1);
  std::vector<Hit> hits;
  bool more = false;
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    look(*accounts[i], [&](ScopedReader& scoped) {
      Finder finder(scoped, search, starts[i]);
      for (std::size_t taken = 0; const auto visible = finder.next(); ++taken) {
        if (taken == limit) {
          more = true;
          break;
        }
        hits.push_back({time_at(visible->row.position), scoped.summary(*visible)});
      }
    });
  }
  if (accounts.size() > 1) std::ranges::stable_sort(hits, std::greater(), &Hit::second);
  if (hits.size() > limit) {
    hits.resize(limit);
    more = true;
  }
  Page page;
  if (more) page.next_cursor = Cursor{hits.back().second, hits.back().summary.id}.str();
  page.messages.reserve(hits.size());
  for (auto& hit : hits) page.messages.push_back(std::move(hit.summary));
  return page;
}

}  // namespace postern::mirror
