#include "apps/service/kept_input.h"

#include <fmt/format.h>

#include <algorithm>

namespace nostos {
namespace {

const char* unitName(Duration unit) {
  static const std::map<Duration, const char*> kNames{{kNanosecond, "NANOSECONDS"},
                                                      {kMicrosecond, "MICROSECONDS"},
                                                      {kMillisecond, "MILLISECONDS"},
                                                      {kSecond, "SECONDS"},
                                                      {kMinute, "MINUTES"},
                                                      {kHour, "HOURS"},
                                                      {kDay, "DAYS"}};
  return kNames.at(unit);
}

bool holdsStarts(const std::vector<Batch>& batches, std::size_t column) {
  return std::ranges::all_of(batches, [&](const Batch& batch) {
    return !batch.column(column).hasNulls() && std::ranges::equal(batch.column(column).words, batch.starts->words);
  });
}

ColumnPtr endsOf(const Batch& batch) {
  Column ends(Type::Timestamp);
  for (std::size_t row = 0; row < batch.size(); ++row) ends.appendInteger(batch.end(row));
  return share(std::move(ends));
}

}  // namespace

KeptInput::KeptInput(const Engine& engine, const RecentRows& rows, std::size_t number)
    : inputName_(fmt::format("kept_{}", number)), batches_(rows.since(0, SIZE_MAX).batches) {
  const StreamInfo& info = rows.stream().info;
  const std::vector<std::string> headers = columnHeaders(info.schema);
  std::vector<std::pair<std::string, std::string>> columns;
  bool hasStart = info.isTable;
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const bool isStart = !hasStart && info.schema[i].isEventTime && holdsStarts(batches_, i);
    hasStart = hasStart || isStart;
    columns.emplace_back(headers[i], isStart ? "StartTimestamp" : typeName(info.schema[i].type));
  }
  const bool hasEnd = !info.ends.endless() && !info.ends.open;
  if (!hasStart) columns.emplace_back("_valid_from", "StartTimestamp");
  if (hasEnd) columns.emplace_back("_valid_to", "EndTimestamp");
  for (Batch& batch : batches_) {
    if (!hasStart) batch.columns.push_back(batch.starts);
    if (hasEnd) batch.columns.push_back(endsOf(batch));
  }

  // The columns go in as values, so that no name needs quoting.
  const auto giveColumns = [&](const OperatorSpec& /*spec*/, Call& call) {
    const auto text = [&](const std::string& value) {
      return Literal{.place = call.place, .text = {value, call.place}};
    };
    for (const auto& [name, type] : columns)
      call.arguments[0].value.items.push_back({Literal::Kind::List, call.place, {}, {text(name), text(type)}});
  };
  const std::string plan =
      fmt::format("{} := INPUT({{schema=[], baseTimeUnit='{}'}})", inputName_, unitName(info.unit));
  stream_ = engine.prepare({.plan = plan, .policy = {giveColumns}}).stream(inputName_).named(rows.stream().name);
  for (std::size_t i = 0; i < columns.size(); ++i)
    stream_.info.schema[i].isHidden = i >= headers.size() || info.schema[i].isHidden;
}

void KeptInput::push(Engine& engine) const {
  const NamedInput input = engine.input(inputName_);
  for (const Batch& batch : batches_) input.pushColumns(batch.columns);
  input.end();
}

}  // namespace nostos
