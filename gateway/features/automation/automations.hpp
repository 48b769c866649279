// Starts a confined run for each new mail that passes the filters.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <thread>

#include "gateway/features/registry/feature.hpp"

namespace postern {

class Automations : public Part {
 public:
  explicit Automations(Gateway& gateway);
  ~Automations() override;

  void start() override;
  // Kills the runs. Those that have proposed nothing begin again after the next start.
  void stop() override;
  bool is_serving() const;
  // After an automation was added.
  void wake();

 private:
  struct Bell;
  struct Worker;
  void shut_down();
  void schedule();
  void watch(std::int64_t user_id);
  void reap();
  bool launch_next();

  Gateway& gateway_;
  const std::shared_ptr<Bell> bell_;
  std::list<Worker> workers_;  // The scheduler's alone.
  std::thread scheduler_;
};

}  // namespace postern
