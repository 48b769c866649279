#include "gateway/features/mail/draft_filer.hpp"

#include "connectors/mime/compose.hpp"
#include "gateway/base/log.hpp"
#include "gateway/features/mail/payload.hpp"

namespace postern {
namespace {

constexpr Seconds kFilingPatience{5};
constexpr Seconds kLongestFilingPause = std::chrono::minutes(2);

}  // namespace

void DraftFiler::start() {
  const auto accounts = store::accounts_with_filing(*core_.db.read());
  const std::lock_guard lock(mutex_);
  for (const auto& [user_id, account_id] : accounts) wake(user_id, account_id);
}

void DraftFiler::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (auto& [account_id, lane] : lanes_) {
    if (lane.thread.joinable()) lane.thread.join();
  }
}

DraftFiler::Lane& DraftFiler::wake(std::int64_t user_id, std::int64_t account_id) {
  auto& lane = lanes_[account_id];
  lane.wanted = true;
  changed_.notify_all();
  if (lane.running) return lane;
  if (lane.thread.joinable()) lane.thread.join();
  lane.thread = std::thread(&DraftFiler::work, this, user_id, account_id, std::ref(lane));
  lane.running = true;
  return lane;
}

void DraftFiler::catch_up(std::int64_t user_id, std::int64_t account_id) {
  std::unique_lock lock(mutex_);
  if (stopping_) return;
  const auto& lane = wake(user_id, account_id);
  changed_.wait_for(lock, kFilingPatience,
                    [&, round = lane.begun + 1] { return stopping_ || lane.ended >= round; });
}

void DraftFiler::work(std::int64_t user_id, std::int64_t account_id, Lane& lane) {
  std::unique_lock lock(mutex_);
  for (Seconds pause{1}; !stopping_; pause = std::min(pause * 2, kLongestFilingPause)) {
    lane.wanted = false;
    ++lane.begun;
    lock.unlock();
    bool done = false;
    try {
      done = try_all(user_id, account_id);
    } catch (const std::exception& fault) {
      log(Level::warning, "draft.behind", {{"problem", fault.what()}});
    }
    lock.lock();
    ++lane.ended;
    changed_.notify_all();
    if (done && !lane.wanted) break;
    changed_.wait_for(lock, pause, [&] { return lane.wanted || stopping_; });
  }
  lane.running = false;
}

bool DraftFiler::try_all(std::int64_t user_id, std::int64_t account_id) {
  const auto boxes = mailboxes_.of(user_id);
  const auto box =
      std::ranges::find(boxes, account_id, [](const auto& one) { return one->account.id; });
  if (box == boxes.end()) return true;
  auto& mailbox = *(*box)->mirror;
  bool done = true;
  const auto drafts = store::open_drafts(*core_.db.read(), user_id);
  for (const auto& draft : drafts) {
    if (draft.account_id == account_id && draft.filing == Draft::kWaiting)
      done = file(draft, mailbox) && done;
  }
  const auto stale = store::stale_copies(*core_.db.read(), account_id);
  for (const auto& mail_id : stale) {
    mailbox.remove_draft(mail_id);
    core_.db.write([&](Tx& tx) { store::forget_stale_copy(tx.db, account_id, mail_id); },
                   Survives::crash);
  }
  return done;
}

bool DraftFiler::file(Draft draft, mirror::Account& mailbox) {
  const auto db = core_.db.read();
  auto text = store::draft_text(*db, draft.id);
  // A rewrite since the list was read may be one that is to be withheld.
  if (store::draft_by_id(*db, draft.id).value_or(Draft()).number != draft.number) return false;
  const auto payload = MailPayload::read(text.payload);
  try {
    // An earlier try may have got that far.
    const auto copies = mailbox.find_copies(Role::drafts, payload.message_id);
    draft.mail_id =
        !copies.empty()
            ? copies.back()
            : mailbox.append(Role::drafts,
                             mime::own_copy(text.body, draft.updated, payload.bcc, draft.agent),
                             connectors::kDraft | connectors::kSeen);
    draft.filing.clear();
    draft.problem.clear();
  } catch (const Error& error) {
    draft.problem = error.what();
  }
  std::string().swap(text.body);  // SQLite needs the room: it rewrites the whole row.
  core_.db.write([&](Tx& tx) {
    if (!store::update_filing(tx.db, draft))
      store::add_stale_copy(tx.db, draft.account_id, draft.mail_id);
    core_.notify_after(tx, draft.user_id);
  });
  return draft.problem.empty();
}

}  // namespace postern
