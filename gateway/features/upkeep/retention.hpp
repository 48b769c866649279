// Removes what has been kept for as long as the settings say, and what a removed account left.
#pragma once

#include <stop_token>
#include <thread>

#include "gateway/features/accounts/erased_kind.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

class Retention : public Part {
 public:
  explicit Retention(Gateway& gateway);

  // Sweeps now, and then every hour.
  void start() override;
  void stop() override { sweeper_ = {}; }
  // In small transactions, so that no call waits long for one.
  void sweep(const std::stop_token& stop = {});

 private:
  Gateway& gateway_;
  ErasedKind erased_;
  std::jthread sweeper_;
};

}  // namespace postern
