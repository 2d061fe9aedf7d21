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
std::vector<std::pair<Stream, bool>> streamsOf(const PreparedQuery& plan, const WantedStreams& wanted) {
  std::vector<std::pair<Stream, bool>> streams;
  std::set<std::string> names;
  const auto add = [&](const Stream& stream, bool isResult) {
    if (names.insert(stream.name).second) streams.emplace_back(stream, isResult);
  };
  for (const PlanNodePtr& sink : plan.sinks) {
    if (sink->kind == Tap::kKind) continue;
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

StreamDigest::StreamDigest(const ShownStream& shown, std::set<Duration> spans)
    : sample_(shown, shown.isResult ? kMostRowsOfResult : kMostOtherRows),
      summaries_(shown, TimeReduction::Detail::Even),
      spans_(std::move(spans)),
      tail_(spans_.empty() ? 0 : *spans_.rbegin()) {
  if (shown.alert) incidents_.emplace(shown.info.schema, shown.alert->keys);
  if (shown.keysOfReadings) readings_.emplace(shown, IncidentReadings::Keep::First);
}

void StreamDigest::append(const Batch& batch) {
  sample_.append(batch);
  summaries_.append(batch);
  tail_.append(batch);
  if (incidents_) incidents_->append(batch);
  const std::scoped_lock lock(readingsMutex_);
  if (readings_) readings_->appendReadings(batch);
}

void StreamDigest::appendChanges(const Batch& batch) {
  const std::scoped_lock lock(readingsMutex_);
  if (readings_) readings_->appendChanges(batch);
}

std::string StreamDigest::contentText(const std::vector<Batch>& rows) const {
  std::size_t held = 0;
  for (const Batch& batch : rows) held += batch.size();
  std::vector<std::string> summaries;
  for (const std::vector<std::string>& split : summaries_.splits()) {
    if (held < sample_.total()) summaries.push_back(summaries_.text({.by = split, .buckets = 2000}));
  }
  return fmt::format(R"("total":{},"summaries":[{}],{})", sample_.total(), fmt::join(summaries, ","),
                     rowMembers(sample_.stream().info, rows));
}

std::string StreamDigest::tailsText() const {
  ShownStream plain = sample_.stream();
  plain.isResult = false;
  std::vector<std::string> tails;
  for (const Duration span : spans_) {
    const std::optional<StreamTail::Part> part = sample_.isWhole() && !incidents_ ? std::nullopt : tail_.last(span);
    if (!part) continue;
    StreamDigest digest(plain);
    for (const Batch& batch : part->batches) digest.append(batch);
    tails.push_back(
        fmt::format(R"({{"after":{},{}}})", millisecondsText(part->after), digest.contentText(digest.sample_.rows())));
  }
  return fmt::format("[{}]", fmt::join(tails, ","));
}

std::string StreamDigest::text() const {
  Json stream = describeStream(sample_.stream());
  stream["splits"] = summaries_.splits();
  const std::scoped_lock lock(readingsMutex_);
  return fmt::format(R"({{"stream":{},"tails":{},"incidents":{},"excerpts":{},{}}})", jsonText(stream), tailsText(),
                     incidents_ ? incidents_->totalsText() : "null",
                     readings_ && !sample_.isWhole() ? IncidentReadings(*readings_).text() : "[]",
                     contentText(incidents_ ? std::vector{incidents_->rows()} : sample_.rows()));
}

StreamDigests tapDigests(PreparedQuery& plan, const WantedStreams& wanted) {
  StreamDigests digests;
  for (const auto& [stream, isResult] : streamsOf(plan, wanted)) {
    std::vector<ShownStream> all = shownStreamsOf(stream, isResult);
    const std::size_t first = digests.size();
    for (ShownStream& shown : all) {
      const WantedStream asked = wanted.contains(shown.name) ? wanted.at(shown.name) : WantedStream{};
      const std::vector<std::string> headers = columnHeaders(shown.info.schema);
      for (std::size_t column = 0; column < headers.size(); ++column) {
        if (asked.splits.contains(headers[column])) shown.splits.push_back({column});
      }
      digests.push_back(std::make_shared<StreamDigest>(shown, asked.spans));
    }
    for (std::size_t index = 0; index < all.size(); ++index) {
      const ShownStream& shown = all[index];
      const auto take = [digest = digests[first + index], readings = shown.alert ? digests.back() : nullptr](
                            const Batch& batch, bool /*finished*/) {
        digest->append(batch);
        if (readings) readings->appendChanges(batch);
      };
      plan.tap({shown.tapped, take, shown.columns, shown.name});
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
