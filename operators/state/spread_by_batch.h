#pragma once

#include <functional>
#include <memory>

#include "runtime/staged_operator.h"

namespace nostos {

/// For an operator that keeps nothing between the batches of one port, and gives at most one batch for each. Several
/// copies of it take them side by side: ahead of their turn, or where one costs more than a hop to another thread.
std::unique_ptr<StagedOperator> spreadByBatch(std::function<std::unique_ptr<Operator>()> make, std::size_t port = 0,
                                              Sifting sifting = {});

}  // namespace nostos
