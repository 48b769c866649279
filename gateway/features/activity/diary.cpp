#include "gateway/features/activity/diary.hpp"

#include <set>

#include "gateway/features/mail/mirror/store/names.hpp"

namespace postern {
namespace {

constexpr std::size_t kDaysAPage = 7;
constexpr std::int64_t kMostEntriesAPage = 20'000;

class Gatherer {
 public:
  explicit Gatherer(const DiaryQuery& query) : query_(query) {}

  void add(Time day, const AuditEntry& entry) {
    const auto& what = entry.what;
    const bool concerns = !query_.concerns || std::ranges::any_of(what.ids, query_.concerns) ||
                          std::ranges::any_of(what.addresses, query_.concerns);
    if (!concerns) return;
    const auto its = [&]() -> DiaryEntry& {
      return entry_for(day, what.token.substr(0, what.token.find('/')));
    };
    if (is_refusal(what)) return its().refused.push_back(entry);
    if (what.event == "action.held" || what.event == "action.approved") {
      // The owner's decisions have other rules than a grant's keys.
      const bool by_owner =
          contains(Strings{"owner", "edit", "undo", "news", "retry"}, what.rule) ||
          what.rule.starts_with("standing");
      if (!by_owner && is_new(its(), 'a', what.ids.front()))
        its().actions.push_back(what.ids.front());
    } else if (what.verdict == "allow" && what.event.starts_with("calendar_")) {
      ++its().calendar_looks;
    } else if (what.verdict == "allow") {
      const bool reads = contains(
          Strings{"mail_read", "mail_thread", "mail_attachment", "mail_context"}, what.event);
      if (!reads && what.event != "mail_search" && what.event != "updates_wait") return;
      for (const auto& id : what.ids) {
        if (mirror::is_message_id(id) && (!query_.concerns || query_.concerns(id)) &&
            is_new(its(), reads ? 'r' : 'l', id))
          (reads ? its().read : its().listed).push_back(id);
      }
    }
  }

  std::size_t days() const { return days_.size(); }

  std::vector<DiaryEntry> finish() {
    for (auto& entry : entries_)
      std::erase_if(entry.listed, [&](const std::string& id) { return !is_new(entry, 'r', id); });
    return std::move(entries_);
  }

 private:
  DiaryEntry& entry_for(Time day, const std::string& agent) {
    const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const DiaryEntry& one) {
      return one.day == day && one.agent == agent;
    });
    days_.insert(day);
    return found != entries_.rend() ? *found : entries_.emplace_back(DiaryEntry{day, agent});
  }

  bool is_new(const DiaryEntry& entry, char list, const std::string& id) {
    return seen_.insert(cat(&entry - entries_.data(), list, id)).second;
  }

  const DiaryQuery& query_;
  std::vector<DiaryEntry> entries_;
  std::set<Time> days_;
  std::set<std::string> seen_;
};

}  // namespace

Diary diary_of(const Trail& trail, const WallClock& clock, const DiaryQuery& query) {
  Diary diary;
  Gatherer gatherer(query);
  std::int64_t count = 0;
  Time day = Time::max();
  const auto before =
      std::min(query.before, query.until ? trail.first_from(*query.until) : INT64_MAX);
  trail.each_call(
      query.agent, query.from ? trail.first_from(*query.from) : 0, before,
      [&](const AuditEntry& entry) {
        const bool is_new_day = entry.at < day;
        if (++count > kMostEntriesAPage || (is_new_day && gatherer.days() == kDaysAPage)) {
          diary.older = entry.number + 1;
          diary.is_cut = !is_new_day;
          return false;
        }
        if (is_new_day) day = clock.midnight(entry.at);
        gatherer.add(day, entry);
        return true;
      });
  diary.entries = gatherer.finish();
  return diary;
}

}  // namespace postern
