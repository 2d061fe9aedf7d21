#include "connectors/sources/record_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/kit/descriptor.h"

namespace nostos {
namespace {

/// How often an idle source catches up with the others.
constexpr Duration kIdleRound = 20 * kMillisecond;

class StepChunk final : public Chunk {
 public:
  explicit StepChunk(std::function<void(Output&)> step) : step_(std::move(step)) {}
  void emit(Output& output) override { step_(output); }
  bool small() const override { return true; }

 private:
  std::function<void(Output&)> step_;
};

}  // namespace

RecordSource::RecordSource(SourcePlan plan, const SourceSettings& settings)
    : plan_(std::move(plan)),
      notify_(settings.notify),
      policy_(plan_.input.source, settings.used),
      holdsRows_(plan_.input.source.maxJump > 0 || policy_.holdsRows()) {
  const SourceDescription& source = plan_.input.source;
  const bool readsMalformed =
      settings.used.size() > kMalformedPort && std::ranges::count(settings.used[kMalformedPort], true) > 0;
  decodeSettings_ = {.schema = source.schema,
                     .used = plan_.validatesAll ? ColumnSet(source.schema.size(), true) : policy_.needed(),
                     .startColumn = source.startColumn,
                     .stopsAtMalformed = !plan_.skipsMalformed,
                     .describesMalformed = !plan_.skipsMalformed || readsMalformed,
                     .mayLackColumns = plan_.mayLackColumns};
  if (source.startColumn >= source.decodedColumns()) decodeSettings_.startColumn.reset();
  decodeSettings_.schema.resize(source.decodedColumns());
  decodeSettings_.used.resize(source.decodedColumns());
  for (std::size_t column = 0; settings.marksBadValues && column < source.decodedColumns(); ++column) {
    decodeSettings_.mayBeBad.push_back(column != source.startColumn && column != source.endColumn &&
                                       column != source.ownTimeColumn);
  }
}

std::optional<Opening> RecordSource::open(std::string_view head, bool last) const {
  std::optional<Opening> opening = plan_.input.format->open(head, last, decodeSettings_);
  if (!opening || !opening->decoder) return opening;
  auto kept = std::make_shared<Buffer<char>>();
  kept->reserve(head.size() + kPadding);
  kept->append(head.data(), head.size());
  opening->decoder = choice_.adapting(std::move(opening->decoder), [this, kept, last](const DecodeSettings& settings) {
    return plan_.input.format->open(padded(*kept), last, settings).value().decoder;
  });
  return opening;
}

void RecordSource::require(Demand demand) {
  if (!holdsRows_) choice_.require(std::move(demand));
}

void RecordSource::persist(Archive& archive) {
  archive(policy_);
  if (!archive.loading() || !policy_.holdsRows()) return;
  holdsRows_ = true;
  choice_.require({ColumnSet(decodeSettings_.schema.size(), true)});
}

std::string RecordSource::problemIn(std::size_t column, Time start) const {
  if (plan_.skipsMalformed) return {};
  const std::scoped_lock lock(problemsMutex_);
  if (const auto known = problems_.find(column); known != problems_.end()) {
    const auto own = std::ranges::find(known->second, start, &std::pair<Time, std::string>::first);
    return (own != known->second.end() ? *own : known->second.back()).second;
  }
  return fmt::format("{}: column '{}' had a bad value before the restart", plan_.input.source.name,
                     decodeSettings_.schema[column].name);
}

void RecordSource::noteBadValues(Decoded& decoded, const std::string& origin) {
  constexpr std::size_t kChunksRemembered = 64;
  const std::optional<std::size_t> startColumn = plan_.input.source.startColumn;
  ColumnSet isNoted(decoded.columns.size());
  const std::scoped_lock lock(problemsMutex_);
  for (const MalformedRecord& record : decoded.malformed) {
    if (!record.column || plan_.skipsMalformed || isNoted[*record.column]) continue;
    isNoted[*record.column] = true;
    auto& problems = problems_[*record.column];
    problems.emplace_back(startColumn ? decoded.columns[*startColumn].integer(record.rowsBefore) : kBeginning,
                          malformedError(origin, record).what());
    if (problems.size() > kChunksRemembered) problems.pop_front();
  }
  std::erase_if(decoded.malformed, [](const MalformedRecord& record) { return record.isListedBefore; });
}

SourceCounts RecordSource::counts() const {
  SourceCounts counts = policy_.counts();
  counts.bytesRead = bytesRead_;
  counts.bytesTotal = bytesTotal_;
  return counts;
}

SourceDetails RecordSource::details() const {
  SourceDetails details = policy_.details();
  details.nullMarkers = nullMarkers_;
  details.skewed = skewed_;
  details.timeReading = plan_.timeReading;
  return details;
}

void RecordOrigin::number(Decoded& decoded) {
  for (MalformedRecord& record : decoded.malformed) record.position += lines + 1;
  lines += decoded.lines;
}

DataError malformedError(const std::string& origin, const MalformedRecord& record) {
  return DataError{fmt::format("{}:{}: {}", origin, record.position, record.reason)};
}

void RecordSource::addFileColumn(Decoded& decoded, const std::string& name) const {
  const bool isNeeded = policy_.needed()[decoded.columns.size()];
  Column& names = decoded.columns.emplace_back(Type::String);
  for (std::size_t row = 0; isNeeded && row < decoded.rows; ++row) names.appendText(name);
}

Time RecordSource::addArrivals(Decoded& decoded, Envelopes envelopes) {
  const SourceDescription& source = plan_.input.source;
  const Time last = envelopes.lastArrival.value_or(wallNow());
  envelopes.arrivals.resize(decoded.rows, last);
  // A clock that is set back stands still until it has caught up.
  Time clock = source.followsClock() ? shifted(policy_.heartbeat(), source.maxSkew) : kBeginning;
  Column arrivals(Type::Timestamp);
  for (const Time arrival : envelopes.arrivals) arrivals.appendInteger(clock = std::max(clock, arrival));
  if (source.arrivalColumn) decoded.columns.push_back(arrivals);
  if (!source.ownTimeColumn) return last;
  const Column& own = decoded.columns[*source.ownTimeColumn];
  for (std::size_t row = 0; row < decoded.rows; ++row) {
    Time& start = arrivals.words[row];
    if (!own.isNull(row) && own.integer(row) >= start - source.maxSkew && own.integer(row) <= start + source.maxSkew) {
      start = own.integer(row);
    } else if (++skewed_ == 1) {
      notify_("skewed", fmt::format("a row starts at its arrival, as its own time is {}; further ones are only counted",
                                    own.isNull(row) ? "missing" : isoTimeText(own.integer(row))));
    }
  }
  decoded.columns.push_back(std::move(arrivals));
  return last;
}

ArrivedRows RecordSource::arrive(Decoded& decoded) const {
  std::vector<ColumnPtr> columns(decoded.rows > 0 ? decoded.columns.size() : 0);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool wasDecoded = i >= decoded.settings->used.size() || decoded.settings->used[i];
    if (policy_.needed()[i] && wasDecoded) columns[i] = share(std::move(decoded.columns[i]));
  }
  return policy_.arrive(std::move(columns), decoded.rows);
}

std::optional<ArrivedRows> RecordSource::arriveEarly(Decoded& decoded) const {
  const bool isFinal = decoded.columns.size() == plan_.input.source.schema.size() && !plan_.input.times.settles();
  return isFinal && decoded.malformed.empty() ? std::optional(arrive(decoded)) : std::nullopt;
}

void RecordSource::deliver(Decoded& decoded, RecordOrigin& origin, Output& output, Envelopes envelopes) {
  if (origin.collect) return origin.collect(decoded);
  Time latest = policy_.latest();
  plan_.input.times.settle(decoded, latest, plan_.input.source.timing().lag);
  origin.number(decoded);
  if (decoded.nullMarkers > 0) countNullMarkers(decoded.nullMarkers);
  for (Column& column : envelopes.metadata) decoded.columns.push_back(std::move(column));
  if (plan_.input.source.hasFileColumn) addFileColumn(decoded, origin.name);
  deliverSettled(decoded, origin.name, output, std::move(envelopes));
}

void RecordSource::deliverSettled(Decoded& decoded, const std::string& origin, Output& output, Envelopes envelopes) {
  const SourceDescription& source = plan_.input.source;
  std::optional<ArrivedRows> early = std::move(envelopes.rows);
  const Time clock =
      source.arrivalColumn || source.ownTimeColumn ? addArrivals(decoded, std::move(envelopes)) : kBeginning;
  if (!decoded.malformed.empty()) noteBadValues(decoded, origin);
  policy_.accept(early ? std::move(*early) : arrive(decoded), output, decoded.malformed);
  if (source.followsClock()) policy_.advance(clock - source.maxSkew, output);
  if (decoded.rows > 0) ++chunksWithRows_;
  if (plan_.isLive || plan_.standsIn) tellOfDropped(decoded, origin);
  if (decoded.stopped() && !(plan_.skipsMalformed && outlivesOrigins()))
    throw malformedError(origin, decoded.malformed.back());
}

void RecordSource::tellOfDropped(const Decoded& decoded, const std::string& origin) {
  if (plan_.skipsMalformed && !decoded.malformed.empty()) {
    const MalformedRecord& record = decoded.malformed[0];
    notify_("malformed",
            fmt::format("dropped a malformed record at {}:{}: {}{}", origin, record.position, record.reason,
                        record.column ? " (queries that do not read that column keep the row)" : ""));
  }
  if (const std::string cause = policy_.takeLateCause(); !cause.empty())
    notify_("late", "dropped a late row: " + cause);
}

void RecordSource::abandon(const std::string& problem, RecordOrigin& origin, Output& output) {
  Decoded decoded(decodeSettings_);
  decoded.abandon({}, problem);
  deliver(decoded, origin, output);
}

bool RecordSource::submitStep(Feed& feed, std::function<void(Output&)> step) {
  return feed.submit(std::make_unique<StepChunk>(std::move(step)), Feed::Wait::ForRoom) == Feed::Result::Accepted;
}

bool RecordSource::submitHeartbeat(Feed& feed, Time heartbeat) {
  return submitStep(feed, [this, heartbeat](Output& output) { policy_.advance(heartbeat, output); });
}

Interruption::Outcome RecordSource::awaitInput(Feed& feed, const Interruption& interruption,
                                               std::vector<pollfd>& watched, Duration timeout) {
  noticeRows();
  timeout = std::min(timeout, patience());
  const Time began = steadyNow();
  const Interruption::Outcome outcome =
      interruption.waitFor(watched, timeout == kInfinity ? std::nullopt : std::optional(timeout));
  // A process that was suspended has waited for longer than it meant to, and its input may have come long ago.
  const Duration waited = std::min(timeout, steadyNow() - began);
  if (outcome == Interruption::Outcome::TimedOut || (outcome == Interruption::Outcome::Ready && waited < timeout))
    noteSilence(feed, waited);
  return outcome;
}

void RecordSource::noticeRows() {
  const std::uint64_t chunks = chunksWithRows_;
  if (std::exchange(chunksNoticed_, chunks) != chunks) {
    silence_ = sinceTick_ = 0;
    followed_ = kBeginning;
  }
}

Duration RecordSource::patience() const {
  if (plan_.input.source.followsClock()) return kClockRound - sinceTick_;
  Duration wait = kInfinity;
  if (plan_.clock.every > 0) wait = plan_.clock.every - sinceTick_;
  if (plan_.idleTimeout > 0)
    wait = std::min(wait, silence_ < plan_.idleTimeout ? plan_.idleTimeout - silence_ : kIdleRound);
  return wait;
}

void RecordSource::noteSilence(Feed& feed, Duration waited) {
  noticeRows();
  silence_ += waited;
  sinceTick_ += waited;
  if (const SourceDescription& source = plan_.input.source; source.followsClock() && sinceTick_ >= kClockRound) {
    sinceTick_ = 0;
    submitHeartbeat(feed, wallNow() - source.maxSkew);
  }
  // A chunk that is still being decoded may yet show that there was no silence.
  const auto whileSilent = [&](auto nextHeartbeat) {
    submitStep(feed, [this, nextHeartbeat, noticed = chunksNoticed_](Output& output) {
      if (chunksWithRows_ == noticed) policy_.advance(nextHeartbeat(), output);
    });
  };
  for (; plan_.clock.every > 0 && sinceTick_ >= plan_.clock.every; sinceTick_ -= plan_.clock.every) {
    whileSilent([this] { return shifted(latest(), plan_.clock.step); });
  }
  if (const Time others = feed.mergedTime();
      plan_.idleTimeout > 0 && silence_ >= plan_.idleTimeout && others > followed_) {
    // One step further, so that their newest rows can leave whichever port they are on.
    followed_ = shifted(others, 1);
    whileSilent([time = followed_] { return time; });
  }
}

}  // namespace nostos
