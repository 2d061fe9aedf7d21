// Delivers a stream to a host's callback.
#pragma once

#include <functional>

#include "nostos/plan_node.h"
#include "nostos/rows.h"

namespace nostos {

/// `owner` is the engine. All its callbacks share one thread.
PlanNode callbackSink(const Stream& stream, const std::string& query,
                      std::shared_ptr<const std::function<void(const Rows&)>> callback, bool intervals,
                      const void* owner);

bool isInCallbackOf(const void* owner);

}  // namespace nostos
