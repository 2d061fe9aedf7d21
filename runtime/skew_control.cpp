#include "runtime/skew_control.h"

#include "runtime/node.h"

namespace nostos {

void SkewControl::setFullPorts(const Node& merge, std::vector<std::size_t> ports) {
  const std::scoped_lock lock(mutex_);
  if (ports.empty()) {
    full_.erase(&merge);
  } else {
    full_[&merge] = std::move(ports);
  }
  anyFull_ = !full_.empty();
  decide();
}

void SkewControl::laggingChanged() {
  if (!anyFull_) return;
  const std::scoped_lock lock(mutex_);
  decide();
}

void SkewControl::releaseAll() {
  const std::scoped_lock lock(mutex_);
  released_ = true;
  decide();
}

void SkewControl::decide() {
  std::set<Node*> ahead;
  for (const auto& [merge, ports] : full_) {
    for (const std::size_t port : ports) {
      for (Node* source : merge->upstream(port).sources()) {
        if (source->description().secondary || !merge->description().secondary) ahead.insert(source);
      }
    }
  }
  for (const auto& entry : full_) ahead.erase(&entry.first->awaitedSource());
  if (released_) ahead.clear();
  for (Node* source : paused_) {
    if (!ahead.contains(source)) source->setAhead(false);
  }
  for (Node* source : ahead) {
    if (!paused_.contains(source)) source->setAhead(true);
  }
  paused_ = std::move(ahead);
}

}  // namespace nostos
