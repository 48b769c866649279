// View::search: one list out of several accounts, and its pages. The agent supplies the cursor.

#include "gateway/features/mail/mirror/search/omissions.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

// The last message of a page. A position would count the hidden mail of its second.
struct Cursor {
  Time second;
  std::string id;
  int score = 0;

  std::string str() const {
    return cat('s', to_unix(second), '-', id, score == 0 ? "" : cat('-', score));
  }
  static Cursor parse(std::string_view text) {
    const auto parts = split(text.substr(1), '-');
    const auto seconds = parts.size() > 1 ? parse_integer(parts[0]).value_or(-1) : -1;
    const auto score = parts.size() > 2 ? parse_integer(parts[2]).value_or(-1) : 0;
    if (text.front() != 's' || parts.size() > 3 || seconds < 0 || seconds > kLastSecond ||
        !is_message_id(parts[1]) || score < 0 || score > std::numeric_limits<int>::max()) {
      throw invalid(
          "That is not a cursor of a search. Pass a next_cursor as it came, or leave it out.");
    }
    return {from_unix(seconds), std::string(parts[1]), static_cast<int>(score)};
  }
};

struct Listed {
  int score = 0;
  Time second;
  Summary summary;
};

// Begins a few words before that offset.
std::string snippet_around(std::string_view text, std::size_t offset) {
  constexpr std::size_t kLead = 48;
  if (offset <= kLead) return snippet_of(text);
  const auto gap = text.substr(0, offset).find_first_of(" \n", offset - kLead);
  return "…" +
         snippet_of(text.substr(gap != npos ? gap : utf8_prefix(text, offset - kLead).size()));
}

// The index has counted the terms of the masked text, so only that can be quoted.
void show_match(Reader& reader, const Hit& hit, Summary& summary) {
  const MessageRow& row = hit.visible.row;
  if (hit.visible.access.secrets && (row.traits & kHasSecret) != 0) return;
  if (hit.in_text != npos) {
    const auto text = reader.masked(row).text;
    if (const auto offset = offset_of_term(text, hit.in_text); offset != npos) {
      auto snippet = snippet_around(text, offset);
      if (snippet != summary.snippet) summary.snippet_place = Summary::Place::text;
      summary.snippet = std::move(snippet);
      return;
    }
  }
  if (hit.in_files == npos) return;
  const auto all = reader.file_text(row.position);
  const auto file = file_text_at(all, offset_of_term(all, hit.in_files));
  summary.snippet = snippet_around(file.text, file.offset);
  summary.snippet_place = Summary::Place::file;
  summary.snippet_file = file.filename;
}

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
  std::vector<Rank> starts(accounts.size());
  if (!search.cursor.empty()) {
    const auto cursor = Cursor::parse(search.cursor);
    // If its message has left the scope, the whole second comes again, so that none is missed.
    std::ranges::fill(starts, Rank{cursor.score, first_position(cursor.second + Seconds(1)) - 1});
    for (std::size_t i = 0; i < accounts.size(); ++i) {
      look(*accounts[i], [&](ScopedReader& scoped) {
        const auto visible = scoped.see(cursor.id);
        if (!visible || time_at(visible->row.position) != cursor.second) return;
        std::fill_n(starts.begin(), i, Rank{cursor.score, first_position(cursor.second) - 1});
        starts[i].position = visible->row.position - 1;
      });
    }
  }

  auto query = parse_query(search);
  Omissions omissions(query.clause);
  const auto limit = std::max<std::size_t>(search.limit, 1);
  std::vector<Listed> hits;
  bool more = false;
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    look(*accounts[i], [&](ScopedReader& scoped) {
      Finder finder(scoped, query.clause, search.order, starts[i]);
      auto hit = finder.next();
      for (std::size_t taken = 0; hit && taken < limit; ++taken, hit = finder.next()) {
        hits.push_back(
            {hit->score, time_at(hit->visible.row.position), scoped.summary(hit->visible)});
        show_match(scoped.reader(), *hit, hits.back().summary);
      }
      more = more || hit;
      omissions.add(scoped, !hit);
    });
  }
  if (accounts.size() > 1) {
    std::ranges::stable_sort(hits, std::greater(),
                             [](const Listed& hit) { return std::pair(hit.score, hit.second); });
  }
  if (hits.size() > limit) {
    hits.resize(limit);
    more = true;
  }

  Page page{.notes = std::move(query.notes)};
  if (more)
    page.next_cursor = Cursor{hits.back().second, hits.back().summary.id, hits.back().score}.str();
  page.messages.reserve(hits.size());
  for (auto& hit : hits) page.messages.push_back(std::move(hit.summary));
  omissions.tell(page);
  return page;
}

}  // namespace postern::mirror
