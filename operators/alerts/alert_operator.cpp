// Runs one alert. Rows, ends and deadlines only *touch* a key, and the touched keys are settled once the instant is
// over. With FIRE WHEN temp > 90 FOR 2 and RESOLVE WHEN temp < 85:
//
//     time 1   temp 95   the condition holds since 1; wake at 3
//     time 2   temp 96   passed over
//     time 3   woken     firing
//     time 4   temp 88   neither condition holds
//     time 6   temp 80   resolved
//
// Each key has one byte that says which verdicts would change anything. For a healthy key that is only Fire, so most
// rows cost one comparison and one look at that byte.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "operators/aggregates/stretch_aggregates.h"
#include "operators/alerts/alerts.h"
#include "operators/relational/sort_order.h"
#include "operators/state/key_table.h"
#include "operators/state/lifetimes.h"
#include "operators/state/result_rows.h"
#include "runtime/inspectable.h"

namespace nostos {
namespace {

class Alert final : public Operator, public Inspectable {
 public:
  explicit Alert(const AlertPlan& plan)
      : plan_(plan),
        followsEveryRow_(!plan.fire || plan.forgetAfter || plan.rowsEnd),
        results_(plan.output),
        reports_(plan.reports, results_, plan.output.size()),
        keyValues_(plan.input, keyColumns(plan)),
        held_(withKeyNumber(reports_.argumentSchema())) {
    if (plan.resolve) conditions_.emplace_back(Evaluator(plan.resolve), kResolve);
    if (plan.fire) conditions_.emplace_back(Evaluator(plan.fire), kFire);
    for (const std::size_t column : plan.keys) keyOrder_.push_back({column, plan.input[column].type, false, true});
    judge(rowOfNulls(plan.input));
    verdictAfterEnd_ = verdicts_[0];
  }

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    rowEnds_.learn(input.closes);
    if (!batch.empty()) takeRows(batch, output);
    // The end of input is no silence, so time stops where the sources did.
    const Time reached = std::max(input.sourceTime, batch.empty() ? kBeginning : batch.start(batch.size() - 1));
    heartbeat_ = std::max(heartbeat_, std::min(input.heartbeat, std::min(reached, kMaxTime) + 1));
    settleBefore(heartbeat_, output);
    holdUnsettledRows();
    flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return inputHeartbeat == kInfinity ? kInfinity : heartbeat_; }

  void persist(Archive& archive) override {
    archive(keys_, mattering_, touched_, instant_, heartbeat_, wakeUps_, rowEnds_, keyValues_, results_, reports_);
    if (archive.measuring()) return archive.addUnsaved(held_.size() * (held_.kept().size() + 2) * sizeof(Time));
    Batch rows = held_.take();
    archive(rows, heldInstant_);
    held_.appendRange(rows, 0, rows.size());
  }

  Batch inspect() const override {
    const std::size_t state = plan_.keys.size();
    // The keys, and then a text and two times, as in its results.
    BatchBuilder rows(Schema(plan_.output.begin() + 1, plan_.output.begin() + std::ssize(plan_.keys) + 4));
    for (const bool isFiring : {true, false}) {
      for (const Key& key : keys_) {
        const bool isPending = plan_.fire && key.candidate.exists() && !key.incident.exists();
        if (isFiring ? !key.incident.exists() : !isPending) continue;
        for (std::size_t i = 0; i < state; ++i) keyValues_.appendValue(key.values, plan_.keys[i], rows.column(i));
        rows.column(state).appendText(isFiring ? "firing" : "pending");
        rows.column(state + 1).appendInteger(isFiring ? key.incident.since : key.candidate.since);
        rows.column(state + 2).appendInteger(changesAt(key));
        if (!isInstant(changesAt(key))) rows.column(state + 2).setNull(rows.size());
        rows.appendInterval(kBeginning, kInfinity);
      }
    }
    return rows.take();
  }

 private:
  static constexpr std::uint8_t kFire = 1;
  static constexpr std::uint8_t kResolve = 2;
  static constexpr std::uint8_t kNeither = 4;
  static constexpr std::uint8_t kAnyVerdict = kFire | kResolve | kNeither;
  static constexpr std::uint8_t kTouched = 8;

  /// The rows from some instant on.
  struct Stretch {
    /// Infinite if there is none.
    Time since = kInfinity;
    Slot report = kNoSlot;
    std::uint32_t padding = 0;

    bool exists() const { return since != kInfinity; }
  };

  struct Key {
    /// The one that becomes an incident if it lasts, and the incident.
    Stretch candidate;
    Stretch incident;
    Time calmSince = kInfinity;
    Time lastRow = kBeginning;
    Time wakeAt = kInfinity;
    Time token = kNoToken;
    /// None while the key is unknown.
    Slot values = kNoSlot;
    /// Tells the latest row's end from those of earlier ones.
    std::uint32_t rows = 0;
    std::uint64_t verdict = kNeither;
  };

  static ColumnSet keyColumns(const AlertPlan& plan) {
    ColumnSet kept(plan.input.size());
    for (const std::size_t column : plan.keys) kept[column] = true;
    return kept;
  }

  static Schema withKeyNumber(Schema schema) {
    schema.emplace_back();
    return schema;
  }

  static Batch rowOfNulls(const Schema& schema) {
    BatchBuilder row(schema);
    for (const std::size_t column : row.kept()) row.column(column).appendNull();
    row.appendInterval(0, kInfinity);
    return row.take();
  }

  void judge(const Batch& batch) {
    verdicts_.assign(batch.size(), plan_.resolve ? kNeither : kResolve);
    std::uint8_t* verdicts = verdicts_.data();
    for (auto& [condition, verdict] : conditions_) {
      const std::uint8_t given = verdict;
      for (const std::uint32_t row : condition.select(batch)) verdicts[row] = given;
    }
  }

  void takeRows(const Batch& batch, Output& output) {
    judge(batch);
    for (auto& entry : conditions_) output.countFailures(entry.first.takeFailures());
    const ColumnPtr& numberColumn = batch.columns[plan_.input.size() - 1];
    if (!reports_.empty()) {
      arguments_ = {reports_.argumentsOf(batch, output), batch.starts, nullptr};
      arguments_.columns.push_back(numberColumn);
    }
    const std::int64_t* numbers = numberColumn->words.data();
    // No number is greater than all of them ORed together, which is quicker to find than the greatest.
    const std::size_t limit = std::accumulate(numbers, numbers + batch.size(), std::int64_t{0}, std::bit_or()) + 1;
    if (limit > mattering_.size()) mattering_.resize(limit, followsEveryRow_ ? kAnyVerdict : kFire);
    prefetchFiring(numbers);
    for (std::size_t row = nextMattering(numbers, 0); row < batch.size(); row = nextMattering(numbers, row + 1)) {
      const auto id = static_cast<KeyId>(numbers[row]);
      if (batch.start(row) != instant_) settleBefore(batch.start(row), output);
      instant_ = batch.start(row);
      rowOfInstant_ = row;
      takeRow(id, batch, row);
    }
  }

  /// Among many keys, each one that begins to fire is a miss in the cache.
  void prefetchFiring(const std::int64_t* numbers) const {
    constexpr std::size_t kFewKeys = 4096;
    if (keys_.size() < kFewKeys) return;
    for (auto row = verdicts_.begin(); row != verdicts_.end(); ++row) {
      const void* found = std::memchr(&*row, kFire, verdicts_.end() - row);
      if (found == nullptr) return;
      row += static_cast<const std::uint8_t*>(found) - &*row;
      const std::size_t id = std::min<std::size_t>(numbers[row - verdicts_.begin()], keys_.size() - 1);
      __builtin_prefetch(&keys_[id].candidate);
      __builtin_prefetch(&keys_[id].verdict);
    }
  }

  /// What is not settled yet only makes more rows matter, so it is safe to look ahead of that.
  std::size_t nextMattering(const std::int64_t* numbers, std::size_t row) const {
    const std::uint8_t* mattering = mattering_.data();
    const std::uint8_t* verdicts = verdicts_.data();
    const std::size_t end = verdicts_.size();
    const auto matters = [&](std::size_t at) { return mattering[numbers[at]] & verdicts[at]; };
    while (row + 4 <= end && (matters(row) | matters(row + 1) | matters(row + 2) | matters(row + 3)) == 0) row += 4;
    while (row < end && matters(row) == 0) ++row;
    return row;
  }

  void takeRow(KeyId id, const Batch& batch, std::size_t row) {
    Key& key = entryFor(keys_, id);
    if (key.values == kNoSlot) key.values = keyValues_.add(batch, row);
    key.verdict = verdicts_[row];
    key.lastRow = instant_;
    ++key.rows;
    if (key.verdict != verdictAfterEnd_) rowEnds_.add(std::uint64_t{key.rows} << 32U | id, batch.end(row));
    touch(id);
  }

  void touch(KeyId id) {
    if ((mattering_[id] & kTouched) != 0) return;
    mattering_[id] = kTouched | kAnyVerdict;
    touched_.push_back(id);
  }

  void settleBefore(Time limit, Output& output) {
    for (Time now = 0; (now = std::min({instant_, wakeUps_.nextEnd(), rowEnds_.nextEnd()})) < limit;) {
      touchWhatIsDue(now);
      for (const KeyId id : touched_) followConditions(keys_[id], now);
      if (now == instant_ && !reports_.empty()) reportRowsOf(now);
      instant_ = kInfinity;
      giveChanges(now, output);
      for (const KeyId id : touched_) putToRest(id, now);
      touched_.clear();
    }
  }

  void touchWhatIsDue(Time now) {
    while (rowEnds_.nextEnd() == now) {
      const Lifetimes::Handle row = rowEnds_.pop();
      Key& key = keys_[static_cast<KeyId>(row)];
      if (key.values == kNoSlot || key.rows != row >> 32U) continue;
      key.verdict = verdictAfterEnd_;
      touch(static_cast<KeyId>(row));
    }
    while (wakeUps_.nextEnd() == now) {
      const auto id = static_cast<KeyId>(wakeUps_.pop());
      if (keys_[id].wakeAt != now) continue;
      keys_[id].wakeAt = kInfinity;
      touch(id);
    }
  }

  void close(Stretch& stretch) {
    reports_.drop(stretch.report);
    stretch.since = kInfinity;
  }

  /// A silence begins anew with each row.
  void followConditions(Key& key, Time now) {
    const bool holds = plan_.fire ? key.verdict == kFire : now >= endAfter(key.lastRow, plan_.fireFor);
    const bool begins = plan_.fire ? holds && !key.candidate.exists() && !key.incident.exists() : key.lastRow == now;
    if (plan_.fire ? !holds : begins) close(key.candidate);
    if (begins) key.candidate = {now, reports_.open()};
    const bool isCalm = key.incident.exists() && !holds && key.verdict == kResolve;
    key.calmSince = isCalm ? std::min(key.calmSince, now) : kInfinity;
    if (!plan_.fire && holds && key.incident.exists()) close(key.candidate);
  }

  void reportRowsOf(Time now) {
    const auto report = [&](const Batch& rows, std::size_t row) {
      const auto id = static_cast<KeyId>(rows.columns.back()->words[row]);
      if (id >= mattering_.size() || (mattering_[id] & kTouched) == 0) return;
      reports_.add(keys_[id].candidate.report, rows, row);
      reports_.add(keys_[id].incident.report, rows, row);
    };
    if (held_.size() > 0) {
      const Batch earlier = held_.take();
      for (std::size_t row = 0; heldInstant_ == now && row < earlier.size(); ++row) report(earlier, row);
    }
    std::size_t row = rowOfInstant_;
    while (row > 0 && arguments_.start(row - 1) == now) --row;
    for (; row < arguments_.size() && arguments_.start(row) == now; ++row) report(arguments_, row);
  }

  /// A later row of the last instant may still begin a stretch, to which these then belong.
  void holdUnsettledRows() {
    const Batch rows = std::exchange(arguments_, {});
    rowOfInstant_ = 0;
    std::size_t first = rows.size();
    while (first > 0 && rows.start(first - 1) >= heartbeat_) --first;
    if (held_.size() > 0 && heldInstant_ < heartbeat_) held_.take();
    held_.appendRange(rows, first, rows.size());
    heldInstant_ = heartbeat_;
  }

  static Time dueAfter(Time since, Duration length) { return since == kInfinity ? kInfinity : endAfter(since, length); }
  Time forgottenAt(const Key& key) const {
    return plan_.forgetAfter ? endAfter(key.lastRow, *plan_.forgetAfter) : kInfinity;
  }
  Time changesAt(const Key& key) const {
    return key.incident.exists() ? dueAfter(key.calmSince, plan_.resolveFor)
                                 : dueAfter(key.candidate.since, plan_.fireFor);
  }

  void giveChanges(Time now, Output& output) {
    changing_.clear();
    for (const KeyId id : touched_) {
      const Key& key = keys_[id];
      if (forgottenAt(key) <= now ? key.incident.exists() : changesAt(key) <= now) changing_.push_back(id);
    }
    if (changing_.empty()) return;
    std::ranges::sort(changing_, [&](KeyId a, KeyId b) {
      return std::is_lt(compareRows(keyOrder_, keyValues_, keys_[a].values, keys_[b].values));
    });
    for (const KeyId id : changing_) {
      giveChange(keys_[id], now, output);
      if (results_.size() >= output.batchRows()) flush(output);
    }
  }

  void giveChange(Key& key, Time now, Output& output) {
    if (!key.incident.exists()) {
      key.incident = std::exchange(key.candidate, {});
      appendChange(key, "firing", now);
      key.token = results_.open(now);
      return;
    }
    results_.close(key.token, now, output);
    appendChange(key, changesAt(key) <= now ? "resolved" : "stale", now);
    results_.appendInterval(now, kInfinity);
    close(key.incident);
    key.calmSince = kInfinity;
  }

  void appendChange(const Key& key, std::string_view state, Time now) {
    std::size_t column = 0;
    results_.column(column++).appendText(plan_.name);
    for (const std::size_t part : plan_.keys) keyValues_.appendValue(key.values, part, results_.column(column++));
    results_.column(column++).appendText(state);
    results_.column(column++).appendInteger(key.incident.since);
    results_.column(column).appendInteger(now);
    reports_.emit(key.incident.report);
  }

  /// Notes what it takes to touch the key again. A wake-up that is set too early is cheaper to keep than to move.
  void putToRest(KeyId id, Time now) {
    Key& key = keys_[id];
    if (forgottenAt(key) <= now) {
      close(key.candidate);
      keyValues_.release(key.values);
      key = {.rows = key.rows};
      mattering_[id] = kAnyVerdict;
      return;
    }
    const Time due = std::min(
        {changesAt(key), forgottenAt(key), plan_.fire ? kInfinity : dueAfter(key.candidate.since, plan_.fireFor)});
    if (due < key.wakeAt) {
      key.wakeAt = due;
      wakeUps_.add(id, due);
    }
    const bool isQuiet = !key.candidate.exists() && !key.incident.exists();
    const bool wantsAll = followsEveryRow_ || (!isQuiet && !reports_.empty());
    mattering_[id] = wantsAll ? kAnyVerdict : isQuiet ? kFire : kAnyVerdict ^ key.verdict;
  }

  void flush(Output& output) {
    reports_.flush(output);
    results_.flush(output);
  }

  AlertPlan plan_;
  bool followsEveryRow_;
  /// Each with its verdict. The last that is true counts.
  std::vector<std::pair<Evaluator, std::uint8_t>> conditions_;
  std::uint8_t verdictAfterEnd_ = kNeither;
  SortOrder keyOrder_;

  // Of the batch at hand.
  std::vector<std::uint8_t> verdicts_;
  /// The reports' arguments, and the key's number.
  Batch arguments_;
  std::size_t rowOfInstant_ = 0;
  std::vector<KeyId> changing_;

  ResultRows results_;
  StretchAggregates reports_;
  RowStore keyValues_;
  std::vector<Key> keys_;
  std::vector<std::uint8_t> mattering_;
  std::vector<KeyId> touched_;
  /// At which rows have touched keys, or infinite.
  Time instant_ = kInfinity;
  Time heartbeat_ = kBeginning;
  Lifetimes wakeUps_;
  Lifetimes rowEnds_;
  BatchBuilder held_;
  Time heldInstant_ = kBeginning;
};

}  // namespace

std::unique_ptr<Operator> AlertMaker::operator()(const ColumnUse& /*use*/) const {
  return std::make_unique<Alert>(plan);
}

}  // namespace nostos
