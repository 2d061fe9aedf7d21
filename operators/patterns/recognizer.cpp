// Finds the matches that a backtracking search would, without going back while one is undecided.
//
// All attempts run side by side, a row at a time, in the order in which that search would try them: earlier first rows
// first, then as the pattern prefers. An attempt that matches ends all after it. For `A B*` over the rows a, b, c:
//
//     a   attempts: A      best: A        it could end here, but B* would rather go on
//     b   attempts: A B    best: A B
//     c   attempts: none   best: A B      nothing can beat it, so it leaves
//
// The search then starts again at the row that AFTER MATCH SKIP names, here at c.
#include "operators/patterns/recognizer.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "operators/expressions/expression.h"
#include "operators/patterns/match_output.h"
#include "operators/state/chains.h"
#include "operators/state/column_times.h"
#include "operators/state/key_table.h"

namespace nostos {
namespace {

class alignas(kPartAlignment) Recognizer final : public Operator {
 public:
  Recognizer(RecognizerPlan plan, bool asPart)
      : plan_(std::move(plan)),
        asPart_(asPart),
        values_(plan_.values.begin(), plan_.values.end()),
        conditions_(plan_.conditions),
        results_(plan_, asPart),
        table_(plan_.input, plan_.partition),
        store_(plan_.stored, storedColumns(plan_)) {
    for (const ExpressionPtr& condition : plan_.conditions.expressions) {
      const std::vector<std::size_t>& read = referencesOf_.emplace_back(columnsOf(*condition));
      dependsOnMatch_.push_back(
          !std::ranges::all_of(read, [&](std::size_t i) { return plan_.conditions.references[i].isCurrent; }));
    }
    for (const RowFormulas* formulas : {&plan_.conditions, &plan_.measures}) {
      for (const RowReference& reference : formulas->references) {
        furthestBack_ = std::max(furthestBack_, reference.back);
        countsMatches_ = countsMatches_ || reference.kind == RowReference::Kind::MatchNumber;
      }
    }
  }

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (!batch.empty()) store(batch, output);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      expireBefore(batch.start(row), output);
      const KeyId key = stored_[row].first;
      Partition& partition = partitions_[key];
      const MatchedRow arrived = partition.rows[partition.arrived++];
      advance(key, {arrived.start, Cause::Row, arrived.position}, output);
      if (plan_.within && !partition.attempts.empty()) {
        timers_.push_back({std::min(shifted(arrived.start, *plan_.within), kLastInstant), arrived.position, key});
      }
    }
    expireBefore(input.heartbeat, output);
    if (input.finished()) finishAll(output);
    results_.flush(output);
    for (Evaluator& condition : conditions_.evaluators) output.countFailures(condition.takeFailures());
  }

  void persist(Archive& archive) override { archive(table_, store_, partitions_, timers_, position_); }

 private:
  using Cause = Decision::Cause;

// GCC 12 wrongly warns where an InlinedVector is moved.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
  /// A partial match.
  struct Attempt {
    std::uint32_t state = 0;
    std::int64_t first = 0;
    Summary summary;
    Labels labels;

    void persist(Archive& archive) { archive(state, first, summary, labels); }
  };
#pragma GCC diagnostic pop
  struct Partition {
    RowHistory<MatchedRow> rows;
    /// The next row to test, and the first whose time has not come.
    std::int64_t next = 0;
    std::int64_t arrived = 0;
    std::int64_t matches = 0;
    /// Most preferred first, and all preferred to `best`.
    std::vector<Attempt> attempts;
    std::optional<Attempt> best;

    void persist(Archive& archive) {
      archive(rows, next, arrived, matches, attempts);
      if (archive.length(best ? 1 : 0) == 0) return;
      if (!best) best.emplace(Attempt{});
      archive(*best);
    }
  };
  struct Timer {
    Time deadline;
    /// Of the row at which attempts may have begun.
    std::uint64_t position;
    std::uint64_t key;
  };

  static ColumnSet storedColumns(const RecognizerPlan& plan) {
    ColumnSet kept(plan.input.size(), plan.givesAllRows);
    for (const std::size_t column : plan.partition) kept[column] = true;
    kept.resize(plan.stored.size(), true);
    return kept;
  }

  /// Also tests, a column at a time, the conditions that read only the row and those just before it.
  void store(Batch batch, Output& output) {
    const ColumnPtr positions = asPart_ ? batch.columns.back() : nullptr;
    batch.columns.resize(plan_.input.size());
    keys_.assign(batch, plan_.partition);
    for (Evaluator& value : values_) {
      batch.columns.push_back(value.evaluate(batch));
      output.countFailures(value.takeFailures());
    }
    stored_.clear();
    conditions_.clear();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const KeyId key = table_.insert(keys_, row);
      RowHistory<MatchedRow>& rows = entryFor(partitions_, key).rows;
      stored_.emplace_back(key, rows.end());
      const std::uint64_t position = positions ? positions->integer(row) : position_++;
      rows.append({store_.add(batch, row), batch.start(row), position, 0});
      for (std::size_t i = 0; i < conditions_.columns.size(); ++i) {
        const RowReference& reference = plan_.conditions.references[i];
        if (reference.isCurrent) appendReference(reference, {}, rows.end() - 1, {rows, store_}, conditions_.columns[i]);
      }
    }
    for (std::size_t variable = 0; variable < dependsOnMatch_.size(); ++variable) {
      if (dependsOnMatch_[variable]) continue;
      for (const std::uint32_t row : conditions_.evaluators[variable].select(conditions_.pointers, batch.size())) {
        partitions_[stored_[row].first].rows[stored_[row].second].fits |= std::uint64_t{1} << variable;
      }
    }
  }

  /// Tests the rows that have come, and gives each match that nothing can beat any more.
  void advance(KeyId key, const Decision& decision, Output& output) {
    Partition& partition = partitions_[key];
    while (true) {
      if (partition.attempts.empty() && partition.best) report(partition, decision, output);
      if (partition.next == partition.arrived) break;
      takeRow(partition, output);
    }
    // No attempt began after the best match did.
    const std::int64_t needed = partition.attempts.empty() ? partition.next : partition.attempts[0].first;
    partition.rows.dropBefore(needed - furthestBack_, store_);
    if (partition.rows.begin() < partition.rows.end() || countsMatches_) return;
    partition = {};
    table_.erase(key);
  }

  void takeRow(Partition& partition, Output& output) {
    const std::int64_t number = partition.next++;
    if (!partition.best) partition.attempts.push_back({0, number, Summary(plan_.conditions.words), {}});
    longer_.clear();
    seen_.clear();
    for (const Attempt& attempt : partition.attempts) {
      if (extend(partition, attempt, number)) break;
    }
    partition.attempts.swap(longer_);
    constexpr std::size_t kManyAttempts = 1U << 16U;
    if (partition.attempts.size() < kManyAttempts) return;
    Archive size = Archive::measure();
    persist(size);
    output.checkMemory(size.bytes());
  }

  /// Adds each way in which an attempt can take the row. True if one is a match, which beats all that would follow.
  bool extend(Partition& partition, const Attempt& attempt, std::int64_t number) {
    const RowsInView rows{partition.rows, store_};
    for (const std::uint32_t next : plan_.regex.states[attempt.state].next) {
      if (next == RowRegex::kEnd) {
        // Any other match was noted when it took its last row.
        if (attempt.state == 0) partition.best = attempt;
        return true;
      }
      const RowRegex::State& state = plan_.regex.states[next];
      if (!dependsOnMatch_[state.variable] && (partition.rows[number].fits >> state.variable & 1U) == 0) continue;
      Summary summary = attempt.summary;
      plan_.conditions.take(summary, state.variable, number, rows);
      if (dependsOnMatch_[state.variable] && !holds(state.variable, summary, number, rows)) continue;
      const Time begun = plan_.within ? partition.rows[attempt.first].start : 0;
      if (partition.attempts.size() > 1 && !seen_.emplace(next, begun, summary).second) continue;

      Attempt& added = longer_.emplace_back(Attempt{next, attempt.first, std::move(summary), attempt.labels});
      if (added.labels.empty() || added.labels.back().variable != state.variable) {
        added.labels.push_back({static_cast<std::uint32_t>(state.variable), 0});
      }
      ++added.labels.back().rows;
      if (!state.mayEnd()) continue;
      partition.best = added;
      if (state.next.size() == 1) longer_.pop_back();
      return true;
    }
    return false;
  }

  bool holds(std::size_t variable, const Summary& summary, std::int64_t number, const RowsInView& rows) {
    for (const std::size_t i : referencesOf_[variable]) {
      conditions_.columns[i].truncate(0);
      appendReference(plan_.conditions.references[i], summary, number, rows, conditions_.columns[i]);
    }
    return !conditions_.evaluators[variable].select(conditions_.pointers, 1).empty();
  }

  void report(Partition& partition, const Decision& decision, Output& output) {
    const Attempt match = *std::exchange(partition.best, std::nullopt);
    results_.add(match.first, match.labels, ++partition.matches, decision, {partition.rows, store_}, output);
    partition.next = rowAfter(match);
  }

  std::int64_t rowAfter(const Attempt& match) const {
    using Skip = RecognizerPlan::Skip;
    if (plan_.skip == Skip::ToNextRow || match.labels.empty()) return match.first + 1;
    std::int64_t end = match.first;
    std::int64_t target = -1;
    for (const VariableRun& run : match.labels) {
      if (run.variable == plan_.skipTo && plan_.skip == Skip::ToFirst && target < 0) target = end;
      end += run.rows;
      if (run.variable == plan_.skipTo && plan_.skip == Skip::ToLast) target = end - 1;
    }
    if (plan_.skip == Skip::PastLastRow) return end;
    if (target > match.first) return target;
    throw DataError(fmt::format("{}: AFTER MATCH cannot skip to {}, which {}", plan_.place,
                                plan_.regex.variables[plan_.skipTo],
                                target < 0 ? "has no row in a match" : "is a match's first row"));
  }

  void expireBefore(Time time, Output& output) {
    for (; !timers_.empty() && timers_.front().deadline < time; timers_.pop_front()) {
      const Timer& timer = timers_.front();
      Partition& partition = partitions_[timer.key];
      const auto hasExpired = [&](const Attempt& attempt) {
        return partition.rows[attempt.first].position == timer.position;
      };
      if (partition.attempts.empty() || !hasExpired(partition.attempts[0])) continue;
      std::erase_if(partition.attempts, hasExpired);
      advance(static_cast<KeyId>(timer.key), {timer.deadline, Cause::Deadline, timer.position}, output);
    }
  }

  void finishAll(Output& output) {
    std::vector<std::pair<std::uint64_t, KeyId>> undecided;
    for (KeyId key = 0; key < partitions_.size(); ++key) {
      const Partition& partition = partitions_[key];
      if (!partition.attempts.empty())
        undecided.emplace_back(partition.rows[partition.attempts[0].first].position, key);
    }
    std::ranges::sort(undecided);
    for (const auto& [position, key] : undecided) {
      while (!partitions_[key].attempts.empty()) {
        partitions_[key].attempts.clear();
        advance(key, {kLastInstant, Cause::EndOfInput, position}, output);
      }
    }
  }

  RecognizerPlan plan_;
  bool asPart_;
  std::vector<Evaluator> values_;
  ReferenceColumns conditions_;
  MatchOutput results_;
  /// By variable.
  std::vector<std::vector<std::size_t>> referencesOf_;
  std::vector<bool> dependsOnMatch_;
  std::int64_t furthestBack_ = 0;
  bool countsMatches_ = false;
  Keys keys_;
  /// For each row of the batch, its partition and its number there.
  std::vector<std::pair<KeyId, std::int64_t>> stored_;
  std::vector<Attempt> longer_;
  absl::flat_hash_set<std::tuple<std::uint32_t, Time, Summary>> seen_;

  KeyTable table_;
  RowStore store_;
  std::vector<Partition> partitions_;
  std::deque<Timer> timers_;
  std::uint64_t position_ = 0;
};

}  // namespace

KeySplit splitRecognizer(const RecognizerPlan& plan, const ColumnUse& use) {
  // A part gives all its rows at once, and matches that overlap can give any number for one row.
  const bool isBounded = !plan.givesAllRows || plan.skip == RecognizerPlan::Skip::PastLastRow;
  return {.keys = {isBounded ? columnKeys(plan.input, plan.partition) : std::vector<ExpressionPtr>()},
          .used = use.inputs,
          .makesTokens = false,
          .make = [plan](bool asPart) { return std::make_unique<Recognizer>(plan, asPart); }};
}

}  // namespace nostos
