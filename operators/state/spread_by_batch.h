#pragma once

#include <functional>
#include <memory>

#include "nostos/operator.h"

namespace nostos {

/// For an operator with one input and one output that keeps nothing between batches. Where a batch costs it more than
/// a hop to another thread, several copies of it take the batches side by side.
std::unique_ptr<Operator> spreadByBatch(std::function<std::unique_ptr<Operator>()> make);

}  // namespace nostos
