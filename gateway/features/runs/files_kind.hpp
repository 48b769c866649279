// Actions of kind "files": what a run changed in its workdir. The gateway holds and shows them, and
// the owner's own process writes them.
#pragma once

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/registry/action_kind.hpp"
#include "gateway/features/runs/sandbox/changes.hpp"

namespace postern {

class FilesKind : public ActionKind {
 public:
  FilesKind() : ActionKind(kName, {"File changes"}) {}

  static constexpr const char* kName = "files";

  static policy::Decision decide();
  // Throws `too_large` for changes that one card could not show in full.
  static Proposal propose(const sandbox::ChangeSet& set);

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void describe(const web::CardContent& content, json::object& result) const override;
  bool is_run_by_owner() const override { return true; }
};

}  // namespace postern
