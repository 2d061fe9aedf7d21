// History stands for all time up to its last instant, so live rows of an earlier time are repeats. Of that instant
// itself it may have only some rows. Live rows of it are therefore compared with those, and the others are moved one
// nanosecond on, since the instant has been declared over so that its alerts can leave.
#include "connectors/sources/warm_up.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "connectors/sources/bound_source.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// Takes the repeats out of live rows.
class Overlap {
 public:
  /// `last` has the rows of the history's last instant.
  Overlap(const std::vector<Batch>& last, const Schema& schema) : instant_(last[0].start(0)) {
    for (std::size_t column = 0; column < last[0].columns.size(); ++column) {
      const auto hasValue = [&](const Batch& rows) {
        const ColumnPtr& values = rows.columns[column];
        return values && std::ranges::count(values->nulls, 1) < std::ssize(values->words);
      };
      if (schema[column].name != "_arrival" && std::ranges::any_of(last, hasValue)) compared_.push_back(column);
    }
    for (const Batch& rows : last) {
      for (std::size_t row = 0; row < rows.size(); ++row) ++unmatched_[valuesOf(rows, row)];
    }
  }

  Batch withoutRepeats(const Batch& batch) {
    if (std::ranges::all_of(batch.starts->words, [&](Time start) { return start > instant_; })) return batch;
    Selection kept;
    for (std::uint32_t row = 0; row < batch.size(); ++row) {
      if (batch.start(row) > instant_ || (batch.start(row) == instant_ && !match(batch, row))) kept.push_back(row);
    }
    if (kept.empty()) return {};
    Batch result = batch.gather(kept);
    Column starts = *result.starts;
    for (Time& start : starts.words) start = std::max(start, instant_ + 1);
    result.starts = share(std::move(starts));
    for (std::size_t column = 0; column < batch.columns.size(); ++column) {
      if (batch.columns[column] == batch.starts) result.columns[column] = result.starts;
    }
    return result;
  }

 private:
  std::vector<Value> valuesOf(const Batch& rows, std::size_t row) const {
    std::vector<Value> values;
    values.reserve(compared_.size());
    for (const std::size_t column : compared_) values.push_back(rows.column(column).value(row));
    for (Value& value : values) {
      // As bits, since NaN has no place in an order.
      if (const double* real = std::get_if<double>(&value)) value = std::bit_cast<std::int64_t>(*real);
    }
    return values;
  }

  bool match(const Batch& batch, std::size_t row) {
    const auto found = unmatched_.find(valuesOf(batch, row));
    return found != unmatched_.end() && found->second-- > 0;
  }

  Time instant_;
  std::vector<std::size_t> compared_;
  std::map<std::vector<Value>, std::int64_t> unmatched_;
};

/// Gathers what the history emits on port 0.
struct HistoryRows final : Output {
  explicit HistoryRows(Output& real) : output(real) {}

  void emit(Batch batch, std::size_t port) override {
    if (port == 0 && !batch.empty()) batches.push_back(std::move(batch));
  }
  void close(Time /*token*/, Time /*end*/) override {}
  void countFailures(std::size_t values) override { output.countFailures(values); }
  void countLate(std::size_t rows) override { output.countLate(rows); }
  void checkMemory(std::size_t bytes) override { output.checkMemory(bytes); }
  std::size_t batchRows() const override { return output.batchRows(); }
  std::int64_t now() const override { return output.now(); }

  Output& output;
  std::vector<Batch> batches;
};

class WarmedSource final : public Source, private Feed {
 public:
  WarmedSource(std::unique_ptr<Source> live, std::shared_ptr<WarmUp> warmUp, const SourceSettings& settings)
      : owned_(std::move(live)),
        live_(dynamic_cast<RecordSource&>(*owned_)),
        warmUp_(std::move(warmUp)),
        notify_(settings.notify),
        width_(settings.used[0].size()) {
    BoundSource& files = *warmUp_->history;
    SourceSettings ofHistory{.used = {settings.used[0]}, .notify = notify_, .memoryLimit = settings.memoryLimit};
    for (const std::size_t column : files.lackedColumns) {
      if (!settings.used[0][column]) continue;
      notify_("lacked", fmt::format("{}, so that is null in the history", files.lackOf(column)));
    }
    history_ = files.files->open(files.plan, ofHistory);
    warmUp_->liveFrom = kInfinity;
  }

  void read(Feed& feed) override {
    feed_ = &feed;
    if (!hasGoneLive_) {
      history_->read(*this);
      if (!RecordSource::submitStep(feed, [this](Output& output) { goLive(output); })) return;
    }
    live_.read(feed);
  }

  void interrupt() override {
    history_->interrupt();
    live_.interrupt();
  }
  SourceCounts counts() const override {
    SourceCounts counts = live_.counts();
    counts.late += history_->counts().late + fromFuture_;
    counts.malformed += history_->counts().malformed;
    return counts;
  }
  SourceDetails details() const override {
    SourceDetails details = live_.details();
    details.ignored += repeats_;
    return details;
  }
  void checkpointed() override { live_.checkpointed(); }
  std::uint64_t unreadBytes() const override { return live_.unreadBytes(); }
  void finish(Output& output) override { live_.finish(output); }
  Time heartbeat() const override { return std::max(live_.heartbeat(), givenUntil_); }
  Time latest() const override { return live_.latest(); }

  /// It is the state of the live source alone, so a run resumes it with or without the history.
  void persist(Archive& archive) override {
    live_.persist(archive);
    if (!archive.loading()) return;
    givenUntil_ = live_.heartbeat();
    hasGoneLive_ = live_.counts().rows > 0;
    if (hasGoneLive_) warmUp_->liveFrom = kBeginning;
  }

 private:
  struct HistoryChunk final : Chunk {
    HistoryChunk(WarmedSource& owner, std::unique_ptr<Chunk> read) : source(owner), chunk(std::move(read)) {}

    void decode() override { chunk->decode(); }
    bool small() const override { return chunk->small(); }
    void emit(Output& output) override {
      HistoryRows rows(output);
      chunk->emit(rows);
      source.take(rows);
    }

    WarmedSource& source;
    std::unique_ptr<Chunk> chunk;
  };

  Result submit(std::unique_ptr<Chunk> chunk, Wait wait) override {
    return feed_->submit(std::make_unique<HistoryChunk>(*this, std::move(chunk)), wait);
  }
  void end() override {}
  bool stopped() const override { return feed_->stopped(); }

  static std::size_t rowsBefore(const Batch& batch, Time time) {
    return std::ranges::lower_bound(batch.starts->words, time) - batch.starts->words.begin();
  }

  /// Gives whole instants only, so that a run which resumes a checkpoint can go on by time.
  void take(HistoryRows& rows) {
    for (Batch& all : rows.batches) {
      all.columns.resize(width_);
      const Batch batch = all.slice(0, rowsBefore(all, now_));
      fromFuture_ += all.size() - batch.size();
      if (batch.empty()) continue;
      const Time last = batch.start(batch.size() - 1);
      const std::size_t whole = rowsBefore(batch, last);
      if (!lastInstant_.empty() && lastInstant_[0].start(0) < last) {
        for (const Batch& earlier : std::exchange(lastInstant_, {})) give(earlier, rows.output);
      }
      if (whole > 0) give(batch.slice(0, whole), rows.output);
      lastInstant_.push_back(batch.slice(whole, batch.size()));
      moveOnTo(last);
    }
  }

  void give(const Batch& batch, Output& output) {
    const std::size_t first = rowsBefore(batch, givenUntil_);
    rows_ += batch.size() - first;
    if (first < batch.size()) output.emit(batch.slice(first, batch.size()));
  }

  void moveOnTo(Time time, std::function<Batch(const Batch&)> withoutRepeats = {}) {
    givenUntil_ = std::max(givenUntil_, time);
    live_.followHistory(givenUntil_, std::move(withoutRepeats));
  }

  void goLive(Output& output) {
    HistoryRows rest(output);
    history_->finish(rest);
    take(rest);
    if (lastInstant_.empty()) {
      warmUp_->liveFrom = givenUntil_;
      return notify_("warmed", "the history has no rows");
    }
    const Time last = lastInstant_[0].start(0);
    for (const Batch& batch : lastInstant_) give(batch, output);
    Overlap overlap(std::exchange(lastInstant_, {}), warmUp_->history->plan.input.source.schema);
    moveOnTo(last + 1, [this, overlap = std::move(overlap)](const Batch& batch) mutable {
      Batch kept = overlap.withoutRepeats(batch);
      repeats_ += batch.size() - kept.size();
      return kept;
    });
    // What is decided between the history and the clock is over too.
    const SourceDescription& source = live_.plan().input.source;
    warmUp_->liveFrom = std::max(givenUntil_, source.followsClock() ? now_ - source.maxSkew : kBeginning);
    notify_("warmed", fmt::format("warmed with {} rows of history, up to {}", rows_, isoTimeText(last)));
  }

  std::unique_ptr<Source> owned_;
  RecordSource& live_;
  std::shared_ptr<WarmUp> warmUp_;
  Notify notify_;
  std::size_t width_;
  std::unique_ptr<Source> history_;
  /// One row from a clock that is ahead would make all live rows repeats. Local times may be hours ahead.
  Time now_ = live_.plan().input.source.followsClock() ? wallNow() : live_.plan().isLive ? wallNow() + kDay : kInfinity;
  Feed* feed_ = nullptr;
  bool hasGoneLive_ = false;
  Time givenUntil_ = kBeginning;
  std::vector<Batch> lastInstant_;
  std::uint64_t rows_ = 0;
  std::atomic<std::uint64_t> fromFuture_ = 0;
  std::atomic<std::uint64_t> repeats_ = 0;
};

}  // namespace

std::shared_ptr<WarmUp> warmUpOf(const PlanNode& node) {
  const auto* definition = dynamic_cast<const BoundSource*>(node.source.get());
  return definition != nullptr ? definition->warmUp : nullptr;
}

std::unique_ptr<Source> warmed(std::unique_ptr<Source> live, std::shared_ptr<WarmUp> warmUp,
                               const SourceSettings& settings) {
  return std::make_unique<WarmedSource>(std::move(live), std::move(warmUp), settings);
}

}  // namespace nostos
