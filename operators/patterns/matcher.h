// The operator that runs a pattern.
#pragma once

#include <memory>

#include "operators/patterns/pattern.h"

namespace nostos {

std::unique_ptr<Operator> makeMatcher(const std::shared_ptr<const Pattern>& pattern, const ColumnUse& use);

}  // namespace nostos
