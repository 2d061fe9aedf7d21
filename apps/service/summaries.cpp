#include "apps/service/summaries.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/service/json.h"
#include "nostos/error.h"

namespace nostos {
namespace {

constexpr std::size_t kMostValueColumns = 500;
constexpr std::size_t kMostTextSplits = 3;

std::string quotedList(const std::vector<std::string>& texts) {
  std::vector<std::string> quoted(texts.size());
  std::ranges::transform(texts, quoted.begin(), jsonString);
  return fmt::format("[{}]", fmt::join(quoted, ","));
}

std::string figuresText(const TimeReduction::Figures& figures) {
  if (figures.count == 0) return "null";
  return fmt::format("[{},{},{},{},{}]", figures.count,
                     std::isfinite(figures.sum) ? fmt::to_string(figures.sum) : "null", figures.least, figures.greatest,
                     figures.latest);
}

}  // namespace

Summaries::Summaries(const ShownStream& stream, TimeReduction::Detail detail)
    : headers_(columnHeaders(stream.info.schema)), undecoded_(headers_.size()) {
  std::vector<std::size_t> values;
  std::set<std::vector<std::size_t>> splits(stream.splits.begin(), stream.splits.end());
  splits.emplace();
  std::size_t texts = 0;
  for (std::size_t column = 0; column < headers_.size(); ++column) {
    const Type type = stream.info.schema[column].type;
    if (type == Type::String && ++texts <= kMostTextSplits) splits.insert({column});
    if (type != Type::String && type != Type::Timestamp && values.size() < kMostValueColumns) values.push_back(column);
  }
  for (const std::vector<std::size_t>& split : splits) reductions_.emplace_back(split, values, detail);
}

void Summaries::append(const Batch& batch) {
  for (std::size_t column = 0; column < batch.columns.size(); ++column) {
    if (!batch.columns[column]) undecoded_[column] += batch.size();
  }
  for (TimeReduction& reduction : reductions_) reduction.append(batch);
  std::erase_if(reductions_, [](const TimeReduction& reduction) { return !reduction.isKept(); });
}

std::vector<std::string> Summaries::namesOf(const std::vector<std::size_t>& columns) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) names.push_back(headers_[column]);
  return names;
}

std::vector<std::vector<std::string>> Summaries::splits() const {
  std::vector<std::vector<std::string>> all;
  all.reserve(reductions_.size());
  for (const TimeReduction& reduction : reductions_) all.push_back(namesOf(reduction.split()));
  return all;
}

std::string Summaries::text(const SummaryRequest& request) const {
  const auto found =
      std::ranges::find(reductions_, request.by, [&](const TimeReduction& each) { return namesOf(each.split()); });
  if (found == reductions_.end()) throw UsageError("'by' must be one of the stream's 'splits'");
  const TimeReduction part = found->between(request.from, request.to, request.buckets);
  const auto isWanted = [](const std::set<std::string>& wanted, const std::string& name) {
    return wanted.empty() || wanted.contains(name);
  };
  std::vector<std::string> columns = namesOf(part.values());
  std::vector<std::size_t> positions;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (isWanted(request.columns, columns[index])) positions.push_back(index);
  }
  std::uint64_t undecoded = 0;
  for (const std::size_t column : part.split()) undecoded = std::max(undecoded, undecoded_[column]);
  for (const std::size_t index : positions) undecoded = std::max(undecoded, undecoded_[part.values()[index]]);
  std::erase_if(columns, [&](const std::string& name) { return !isWanted(request.columns, name); });

  std::vector<bool> given(part.groups().size());
  for (const auto& [name, group] : part.groups()) given[group] = isWanted(request.groups, name);
  std::vector<std::string> buckets(given.size());
  for (std::size_t index = 0; index < part.entries().size(); ++index) {
    const auto [bucket, group, rows] = part.entries()[index];
    if (!given[group]) continue;
    std::string& text = buckets[group];
    text += fmt::format("{}[{},{},{}", text.empty() ? "" : ",", millisecondsText(part.buckets()[bucket].first),
                        millisecondsText(part.buckets()[bucket].last), rows);
    for (const std::size_t position : positions) text += "," + figuresText(part.figuresOf(index)[position]);
    text += ']';
  }
  std::vector<std::string> groups;
  for (const auto& [name, group] : part.groups())
    groups.push_back(fmt::format(R"({{"name":{},"buckets":[{}]}})", jsonString(name), buckets[group]));
  return fmt::format(R"({{"by":{},"columns":{},{}"groups":[{}]}})", quotedList(request.by), quotedList(columns),
                     undecoded > 0 ? fmt::format(R"("undecoded":{},)", undecoded) : "", fmt::join(groups, ","));
}

}  // namespace nostos
