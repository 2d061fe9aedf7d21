// Following streams as server-sent events.
#pragma once

#include <atomic>

#include "apps/service/http.h"
#include "apps/service/watchdog.h"

namespace nostos {

class Followers {
 public:
  Followers(const Engine& engine, const Watchdog& watchdog) : engine_(engine), watchdog_(watchdog) {}

  /// The request's parameters `history` and `limit` bound the rows in a stream's first event and in later ones.
  Response follow(const std::vector<std::string>& names, const Request& request);

 private:
  const Engine& engine_;
  const Watchdog& watchdog_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace nostos
