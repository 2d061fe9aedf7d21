#include "apps/service/incident_log.h"

#include <fmt/format.h>

#include "apps/service/alert_change.h"
#include "nostos/text.h"

namespace nostos {

void IncidentLog::append(const Batch& batch) {
  constexpr std::size_t kMostLogBytes = std::size_t{4} << 20U;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const AlertChange change(batch, row, keys_);
    bool isKept = keptBytes_ < kMostLogBytes;
    if (change.fires) {
      ++count_;
      open_.insert({{change.key, change.since}, {change.at, isKept}});
    } else if (const auto incident = open_.extract({change.key, change.since})) {
      seconds_ += secondsOf(change.at - incident.mapped().fired);
      isKept = incident.mapped().isKept;
    }
    if (!isKept) continue;
    kept_.appendRange(batch, row, row + 1);
    keptBytes_ += rowBytes(batch, row);
  }
}

std::string IncidentLog::totalsText() const {
  std::vector<std::string> fired;
  fired.reserve(open_.size());
  for (const auto& incident : open_) fired.push_back(millisecondsText(incident.second.fired));
  return fmt::format(R"({{"count":{},"seconds":{},"open":[{}]}})", count_, seconds_, fmt::join(fired, ","));
}

}  // namespace nostos
