#include "apps/service/stream_digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/service/descriptions.h"

namespace nostos {
namespace {

constexpr std::size_t kMostRowsOfResult = 100'000;
constexpr std::size_t kMostOtherRows = 10'000;

/// Each with whether it is a result.
std::vector<std::pair<Stream, bool>> streamsOf(const PreparedQuery& plan,
                                               const std::multimap<std::string, std::string>& wanted) {
  std::vector<std::pair<Stream, bool>> streams;
  std::set<std::string> names;
  const auto add = [&](const Stream& stream, bool isResult) {
    if (names.insert(stream.name).second) streams.emplace_back(stream, isResult);
  };
  for (const PlanNodePtr& sink : plan.sinks) {
    for (Stream input : sink->inputs) {
      if (input.name.empty()) input.name = sink->label;
      add(input, true);
    }
  }
  for (const Stream& result : plan.results) add(result, true);
  for (const Declaration& declaration : plan.declarations) {
    const Stream& stream = declaration.stream;
    if (!declaration.isSink() && (wanted.contains(stream.name) || describeAlert(stream))) add(stream, false);
  }
  return streams;
}

}  // namespace

StreamDigest::StreamDigest(const ShownStream& shown)
    : sample_(shown, shown.isResult || shown.alert ? kMostRowsOfResult : kMostOtherRows),
      summaries_(shown, TimeReduction::Detail::Even) {}

void StreamDigest::append(const Batch& batch) {
  sample_.append(batch);
  summaries_.append(batch);
}

std::string StreamDigest::text() const {
  Json stream = describeStream(sample_.stream());
  stream["splits"] = summaries_.splits();
  std::vector<std::string> summaries;
  for (const std::vector<std::string>& split : summaries_.splits()) {
    if (!sample_.isWhole()) summaries.push_back(summaries_.text({.by = split, .buckets = 2000}));
  }
  return fmt::format(R"({{"stream":{},"total":{},"summaries":[{}],{}}})", jsonText(stream), sample_.total(),
                     fmt::join(summaries, ","), rowMembers(sample_.stream().info, sample_.rows()));
}

StreamDigests tapDigests(PreparedQuery& plan, const std::multimap<std::string, std::string>& wanted) {
  StreamDigests digests;
  for (const auto& [stream, isResult] : streamsOf(plan, wanted)) {
    for (ShownStream& shown : shownStreamsOf(stream, isResult)) {
      const std::vector<std::string> headers = columnHeaders(shown.info.schema);
      for (auto [entry, end] = wanted.equal_range(shown.name); entry != end; ++entry) {
        const std::size_t column = std::ranges::find(headers, entry->second) - headers.begin();
        if (column < headers.size()) shown.splits.push_back({column});
      }
      const auto& digest = digests.emplace_back(std::make_shared<StreamDigest>(shown));
      plan.tap({shown.tapped, [digest](const Batch& batch, bool /*finished*/) { digest->append(batch); }, shown.columns,
                shown.name});
    }
  }
  return digests;
}

std::string digestsText(const StreamDigests& digests) {
  std::vector<std::string> texts;
  texts.reserve(digests.size());
  for (const std::shared_ptr<StreamDigest>& digest : digests) texts.push_back(digest->text());
  return fmt::format("[{}]", fmt::join(texts, ","));
}

}  // namespace nostos
