#include "plans/engine/notices.h"

#include <fmt/format.h>

#include <algorithm>

namespace nostos {

void Notices::say(Topic& topic, std::int64_t now) {
  const std::size_t others = std::exchange(topic.keptBack, 0) - 1;
  topic.quietUntil = now + kQuietTime;
  say_(others == 0 ? topic.newest : fmt::format("{} (and {} more like it)", topic.newest, others));
}

void Notices::post(const std::string& subject, std::string_view topic, const std::string& text, std::int64_t now) {
  if (!say_) return;
  const std::scoped_lock lock(mutex_);
  Topic& known = topics_[{subject, std::string(topic)}];
  known.newest = fmt::format("{}: {}", subject, text);
  known.sequence = ++posted_;
  ++known.keptBack;
  if (now >= known.quietUntil) say(known, now);
}

void Notices::release(std::int64_t now) {
  const std::scoped_lock lock(mutex_);
  std::vector<Topic*> due;
  for (auto& [name, topic] : topics_) {
    if (topic.keptBack > 0 && now >= topic.quietUntil) due.push_back(&topic);
  }
  std::ranges::sort(due, {}, &Topic::sequence);
  for (Topic* topic : due) say(*topic, now);
}

void Notices::watchMerges(const std::vector<NodeStatistics>& figures, std::int64_t now) {
  std::map<std::uint64_t, Standstill> current;
  for (const NodeStatistics& node : figures) {
    if (node.waitingFor.empty() || node.heartbeatLag == 0) continue;
    const auto known = standstills_.find(node.id);
    const bool stands = known != standstills_.end() && known->second.heartbeat == node.heartbeat;
    Standstill& standstill = current[node.id] = stands ? known->second : Standstill{node.heartbeat, now};
    if (now - standstill.since < kHeldBackTime || std::exchange(standstill.reported, true)) continue;
    post(node.waitingFor, "holds back",
         fmt::format("holds time back at {} '{}', where the rows of other sources wait; 'idleTimeout' lets a silent "
                     "source follow the others",
                     node.kind, node.name),
         now);
  }
  standstills_ = std::move(current);
}

}  // namespace nostos
