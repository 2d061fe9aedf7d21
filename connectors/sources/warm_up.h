// A source that first gives the rows of its history.
#pragma once

#include <atomic>

#include "connectors/endpoints.h"

namespace nostos {

struct BoundSource;

/// What the source shares with the nodes that keep the results of history from the sinks.
struct WarmUp {
  explicit WarmUp(std::shared_ptr<BoundSource> files) : history(std::move(files)) {}

  std::shared_ptr<BoundSource> history;
  /// The first instant after the history. It is kInfinity while that is read, and kBeginning if it is not.
  std::atomic<Time> liveFrom = kBeginning;
};

/// Null unless the node is a source with a history.
std::shared_ptr<WarmUp> warmUpOf(const PlanNode& node);

std::unique_ptr<Source> warmed(std::unique_ptr<Source> live, std::shared_ptr<WarmUp> warmUp,
                               const SourceSettings& settings);

}  // namespace nostos
