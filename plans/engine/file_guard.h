// Keeps a run from writing over a file that it has any other use for.
#pragma once

#include "nostos/plan_node.h"

namespace nostos {

/// Throws PlanError if one of the `added` uses would destroy a file, or read one that a sink among `pending` is about
/// to replace. Paths are compared through links. Devices and pipes keep nothing, so they may be shared.
void checkFiles(const std::vector<FileUse>& added, const std::vector<FileUse>& running,
                const std::vector<FileUse>& pending = {});

}  // namespace nostos
