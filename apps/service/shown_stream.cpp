#include "apps/service/shown_stream.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "nostos/format.h"

namespace nostos {
namespace {

ShownStream showing(std::string name, const Stream& stream, const std::vector<std::size_t>& columns) {
  ShownStream shown{std::move(name), stream, columns, stream.info};
  shown.info.schema.clear();
  for (const std::size_t column : columns) shown.info.schema.push_back(stream.info.schema[column]);
  return shown;
}

/// The input columns x and y, then the groups. None if either is an expression.
std::vector<std::size_t> fittedColumns(const PlanNode& node) {
  if (!node.fit || node.fit->x == node.fit->y) return {};
  std::vector columns{node.fit->x, node.fit->y};
  for (const std::size_t group : node.fit->groups) {
    if (std::ranges::count(columns, group) > 0) return {};
    columns.push_back(group);
  }
  return columns;
}

/// Returns its readings.
ShownStream markAsAlert(ShownStream& shown, const AlertDescription& alert) {
  std::vector<std::size_t> columns = alert.keys;
  columns.insert(columns.end(), alert.columns.begin(), alert.columns.end());
  // A tap of no columns would get all.
  if (columns.empty()) columns.push_back(0);
  ShownStream readings = showing(shown.name + ".readings", alert.readings, columns);
  readings.keysOfReadings = alert.keys.size();
  std::vector<std::size_t>& keys = readings.splits.emplace_back(alert.keys.size());
  std::iota(keys.begin(), keys.end(), 0);

  const auto firstKey = shown.info.schema.begin() + 1;
  Schema states(firstKey, firstKey + std::ssize(keys));
  states.insert(states.end(), {{"state", Type::String}, {"since", Type::Timestamp}, {"due", Type::Timestamp}});
  shown.alert = {alert.node->label, readings.name, keys.size(), {}, std::move(states)};
  const std::vector<std::string> names = columnHeaders(readings.info.schema);
  for (const auto& [column, value, fires] : alert.thresholds)
    shown.alert->thresholds.push_back({names[std::ranges::find(columns, column) - columns.begin()], value, fires});
  return readings;
}

}  // namespace

std::size_t rowBytes(const Batch& batch, std::size_t row) {
  std::size_t bytes = 0;
  for (const ColumnPtr& column : batch.columns)
    bytes += sizeof(std::int64_t) + (column->type == Type::String ? column->text(row).size() : 0);
  return bytes;
}

std::string millisecondsText(Time time) {
  if (!isInstant(time)) return "null";
  // A count of nanoseconds is too long for a double.
  const std::int64_t whole = floorDivide(time, kMillisecond);
  return fmt::to_string(static_cast<double>(whole) + static_cast<double>(time - whole * kMillisecond) / kMillisecond);
}

std::vector<ShownStream> shownStreamsOf(const Stream& stream, bool isResult) {
  std::vector<std::size_t> all(stream.info.schema.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector shown{showing(stream.name, stream, all)};
  shown[0].isResult = isResult;
  if (const std::vector<std::size_t> columns = fittedColumns(*stream.node); !columns.empty()) {
    shown.push_back(showing(stream.name + ".points", stream.node->inputs[0], columns));
    const std::vector<std::string> names = columnHeaders(shown[1].info.schema);
    shown[0].fit = {shown[1].name, names[0], names[1], {names.begin() + 2, names.end()}};
  }
  if (const std::optional<AlertDescription> alert = describeAlert(stream)) {
    ShownStream readings = markAsAlert(shown[0], *alert);
    shown.push_back(std::move(readings));
  }
  return shown;
}

std::string rowMembers(const StreamInfo& stream, const std::vector<Batch>& batches) {
  const std::unique_ptr<Encoder> encoder = makeJsonEncoder(stream, {});
  const bool hasEnds = !stream.ends.endless() && !stream.ends.open;
  std::vector<std::string> starts;
  std::vector<std::string> ends;
  std::string rows;
  for (const Batch& batch : batches) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      starts.push_back(millisecondsText(batch.start(row)));
      if (hasEnds) ends.push_back(millisecondsText(batch.end(row)));
      if (!rows.empty()) rows += ',';
      encoder->appendMessage(batch, row, rows);
    }
  }
  return fmt::format(R"("starts":[{}],{}"rows":[{}])", fmt::join(starts, ","),
                     hasEnds ? fmt::format(R"("ends":[{}],)", fmt::join(ends, ",")) : "", rows);
}

}  // namespace nostos
