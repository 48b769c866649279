#include "connectors/ical/worker/merge.hpp"

#include "connectors/ical/worker/notices.hpp"

namespace postern::ical {
namespace {

bool is_override(const Node& event) { return event.find("recurrence-id") != nullptr; }

// RFC 5546 section 2.1.5. A DTSTAMP is in UTC, so its text sorts by time.
std::pair<std::int64_t, std::string> version_of(const Node& event) {
  return {sequence_of(event), upper(event.value("dtstamp"))};
}

// A stored series, taken apart so that one piece at a time can be replaced.
class Pieces {
 public:
  Pieces(const Events& stored, Zones& zones) : series_(pointers_to(stored), zones), zones_(zones) {
    if (series_.has_ranges())
      throw invalid("Its dates are stored in a way that only the owner's calendar app can change.");
    if (series_.master() != nullptr) master_ = *series_.master();
    for (const auto& [key, event] : series_.overrides()) overrides_[key] = *event;
  }

  Events events() const {
    Events all;
    if (master_) all.push_back(*master_);
    for (const auto& [key, event] : overrides_) all.push_back(event);
    return all;
  }

  void request(const Node& mailed) {
    const auto* old = counterpart(mailed);
    const bool adds = is_override(mailed) && !overrides_.contains(key_of(mailed));
    if (old != nullptr && (version_of(mailed) < version_of(*old) ||
                           (version_of(mailed) == version_of(*old) && !adds)))
      return;
    auto event = as_received(mailed);
    if (old != nullptr) event.children = old->children;  // The owner's own alarms.
    if (is_override(mailed)) {
      overrides_[key_of(mailed)] = std::move(event);
      return;
    }
    std::erase_if(overrides_, [&](const auto& entry) {
      return sequence_of(entry.second) < sequence_of(mailed);
    });
    master_ = std::move(event);
  }

  void cancel(const Node& mailed) {
    require_current(mailed);
    if (!is_override(mailed)) return clear();
    const auto first = series_.original(mailed);
    if (!iequals(mailed.find("recurrence-id")->parameter("range"), "thisandfuture"))
      return exclude(first);
    if (!series_.has_any(kEarliest, first.key())) return clear();
    if (master_) master_ = ending_before(series_, zones_, first);
    overrides_.erase(overrides_.lower_bound(first.key()), overrides_.end());
  }

  void reply(const Node& mailed) {
    require_current(mailed);
    const auto* answer = mailed.find("attendee");
    auto* event = is_override(mailed) ? &detached(key_of(mailed)) : master_ ? &*master_ : nullptr;
    if (answer == nullptr || event == nullptr || guest_line(*event, answer->address()) == nullptr)
      throw invalid("This answer is from nobody who was invited.");
    const auto status = upper(answer->parameter("partstat"));
    if (!contains(Strings{"ACCEPTED", "TENTATIVE", "DECLINED"}, status))
      throw invalid("This answer neither accepts nor declines.");
    set_answer(*event, answer->address(), status);
  }

  void take(const Series& other, Key key) {
    if (const auto found = other.overrides().find(key); found != other.overrides().end()) {
      overrides_[key] = *found->second;
      return;
    }
    exclude(series_.original(detached(key)));
    if (master_ && other.master() != nullptr &&
        sequence_of(*other.master()) > sequence_of(*master_))
      master_->set(*other.master()->find("sequence"));
  }

 private:
  Key key_of(const Node& event) const { return series_.original(event).key(); }

  const Node* counterpart(const Node& mailed) const {
    const auto found = is_override(mailed) ? overrides_.find(key_of(mailed)) : overrides_.end();
    return found != overrides_.end() ? &found->second : master_ ? &*master_ : nullptr;
  }

  void require_current(const Node& mailed) const {
    const auto* stored = counterpart(mailed);
    if (stored != nullptr && sequence_of(mailed) < sequence_of(*stored))
      throw invalid("This mail is about an older version of the event than the calendar has.");
  }

  Node& detached(Key key) {
    const auto instance = series_.find(key);
    if (!instance) throw invalid("The calendar has no such occurrence of the event.");
    return overrides_.try_emplace(key, as_override(series_, *instance)).first->second;
  }

  void exclude(const Stamp& start) {
    overrides_.erase(start.key());
    if (master_) master_->lines.push_back(start.line("exdate"));
  }

  void clear() {
    master_.reset();
    overrides_.clear();
  }

  const Series series_;
  Zones& zones_;
  std::optional<Node> master_;
  std::map<Key, Node> overrides_;
};

}  // namespace

Events with_message(const Events& stored, const Events& mailed, std::string_view method,
                    Zones& zones) {
  Pieces pieces(stored, zones);
  const auto apply = method == "CANCEL"  ? &Pieces::cancel
                     : method == "REPLY" ? &Pieces::reply
                                         : &Pieces::request;
  // A new series takes older changes to its occurrences away, so it comes first.
  for (const bool overrides : {false, true}) {
    for (const auto& event : mailed) {
      if (is_override(event) == overrides) (pieces.*apply)(event);
    }
  }
  return pieces.events();
}

Events with_occurrence(const Events& stored, const Events& others, Key key, Zones& zones) {
  Pieces pieces(stored, zones);
  pieces.take(Series(pointers_to(others), zones), key);
  return pieces.events();
}

}  // namespace postern::ical
