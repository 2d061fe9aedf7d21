// Keeps what an operator gives away from its node's turn, until that has come.
#pragma once

#include <functional>

#include "nostos/clock.h"
#include "nostos/error.h"
#include "nostos/operator.h"

namespace nostos {

/// It tells the operator that batches are huge, so that there is one for each call.
struct GatheredOutput final : Output {
  void emit(Batch batch, std::size_t /*port*/) override {
    if (batch.empty()) return;
    if (!rows.empty()) throw LimitError("one batch of input gives more than a billion rows");
    rows = std::move(batch);
  }
  void close(Time token, Time end) override { closes.push_back({token, end}); }
  void countFailures(std::size_t values) override { failures += values; }
  void countLate(std::size_t /*rows*/) override {}
  void checkMemory(std::size_t bytes) override { onMemory(bytes); }
  std::size_t batchRows() const override { return std::size_t{1} << 30U; }
  std::int64_t now() const override { return steadyNow(); }

  Batch rows;
  std::vector<Close> closes;
  std::size_t failures = 0;
  std::function<void(std::size_t)> onMemory;
};

}  // namespace nostos
