// Records what the sources of a run gave, and gives exactly that again. docs/reliability.md describes the format.
#pragma once

#include <functional>
#include <string>

#include "nostos/plan_node.h"
#include "runtime/recorder.h"

namespace nostos {

/// Each source has one file in `directory`. Throws IoError rather than overwrite one.
std::unique_ptr<Recorder> makeRecorder(const std::string& directory, const PlanNode& source);

/// Stands in for the source, and stops where the recorded run stopped.
std::unique_ptr<Source> makeReplay(const std::string& directory, const PlanNode& source,
                                   std::function<void(const std::string&)> warn);

}  // namespace nostos
