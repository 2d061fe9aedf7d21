#include "operators/patterns/matcher.h"

#include <algorithm>
#include <deque>

#include "operators/patterns/gate_keeper.h"
#include "operators/patterns/partition.h"
#include "operators/state/exchange.h"
#include "operators/state/key_table.h"

namespace nostos {
namespace {

/// What the event on offer can do to a run, as bits.
constexpr std::uint8_t kEnters = 1;
constexpr std::uint8_t kExtends = 2;
constexpr std::uint8_t kNegates = 4;

class Matcher final : public Operator {
 public:
  Matcher(std::shared_ptr<const Pattern> pattern, bool asPart)
      : asPart_(asPart),
        owned_(std::move(pattern)),
        pattern_(*owned_),
        gates_(pattern_),
        acceptance_(FormulaTable::ofConditions(pattern_.acceptance)),
        results_(pattern_.results),
        keys_(pattern_.inputs.size()),
        byStep_(pattern_.steps.size() + 1),
        tree_(pattern_),
        keyTable_(pattern_.keyTypes) {}

  void process(const Input& input, Output& output) override {
    output_ = &output;
    gates_.screen(input.batches);
    for (std::size_t port = 0; port < keys_.size(); ++port) {
      if (pattern_.keys[port]) keys_[port].assign(input.batch(port), *pattern_.keys[port]);
    }
    for (const RowRun& rows : input.runs) {
      for (std::size_t row = rows.begin; row < rows.end; ++row, ++position_) {
        offer_ = {&input.batch(rows.port), rows.port, row};
        passTime(offer_.batch->start(row));
        takeOffer();
      }
    }
    passTime(input.heartbeat);
    flush();
    const std::size_t failures = gates_.takeFailures() + acceptance_.takeFailures() + results_.takeFailures();
    if (failures > 0) output.countFailures(failures);
  }

  void persist(Archive& archive) override {
    archive(tree_, keyTable_, partitions_, deadlines_, position_, paths_, previousKey_);
  }

 private:
  struct Offer {
    const Batch* batch = nullptr;
    std::size_t port = 0;
    std::size_t row = 0;
    EventId event = kNoEvent;
  };
  struct Deadline {
    Time time;
    std::uint64_t instance;
    std::uint64_t key;
  };

  bool admits(std::size_t gate) const { return gates_.admits(gate, offer_.port, offer_.row); }
  bool isLast(std::size_t step) const { return step + 1 == pattern_.steps.size(); }

  void takeOffer() {
    const Keys& keys = keys_[offer_.port];
    const bool admitted = gates_.anyAdmits(offer_.port, offer_.row);
    if (!admitted && !pattern_.isContiguous()) return;
    const bool hasKey = pattern_.keys[offer_.port] && !keys.unmatchable(offer_.row);
    const bool starts = hasKey && admits(pattern_.steps[0].enter);
    const KeyId key = starts ? keyTable_.insert(keys, offer_.row) : hasKey ? keyTable_.find(keys, offer_.row) : kNoKey;
    if (pattern_.strategy == Strategy::StrictContiguity) interruptOtherThan(key);
    if (key == kNoKey) return;
    if (key >= partitions_.size()) partitions_.resize(key + 1);
    Partition& partition = partitions_[key];
    if (admitted) offer_.event = tree_.addEvent(offer_.port, *offer_.batch, offer_.row, position_);

    std::size_t unchanged = partition.runs.items().size();
    if (unchanged > 0) {
      recordObjections(partition);
      if (judge(partition.runs.items()) || pattern_.isContiguous()) {
        advance(partition);
        unchanged = 0;
      }
    }
    if (starts) start(partition, key);
    if (std::exchange(hasCandidates_, false)) checkCandidates(partition, unchanged);
    if (admitted) tree_.releaseEvent(offer_.event);
    tidy(key);
  }

  /// Only the runs of the previous event's key can be alive.
  void interruptOtherThan(KeyId key) {
    const KeyId previous = std::exchange(previousKey_, key);
    if (previous == key || previous == kNoKey) return;
    for (Run& run : partitions_[previous].runs.items()) {
      if (run.state != Run::State::Waiting) run.state = Run::State::Ended;
    }
    removeEnded(partitions_[previous], 0);
    tidy(previous);
  }

  void recordObjections(Partition& partition) {
    for (std::uint32_t i = 0; i < pattern_.lateNegations.size(); ++i) {
      if (!admits(pattern_.lateNegations[i].gate)) continue;
      tree_.retainEvent(offer_.event);
      partition.objections.push({offer_.event, i});
    }
  }

  /// Calls `visit(gate, group, verdict)` for each gate that concerns existing runs and admits the event. A group is a
  /// step's live runs, or after the last step those that wait.
  template <class Visit>
  void forAdmittingGates(const Visit& visit) const {
    for (std::size_t i = 0; i < pattern_.steps.size(); ++i) {
      const Pattern::Step& step = pattern_.steps[i];
      if (i > 0 && admits(step.enter)) visit(step.enter, i - 1, kEnters);
      if (step.extend && admits(*step.extend)) visit(*step.extend, i, kExtends);
      for (const std::size_t gate : step.negations) {
        if (admits(gate)) visit(gate, isLast(i) ? i + 1 : i, kNegates);
      }
    }
  }

  /// Fills `verdicts_`, unless the strategy lets runs skip an event that no gate admits. Returns whether any is set.
  bool judge(std::span<const Run> runs) {
    bool concernsRuns = pattern_.isContiguous();
    forAdmittingGates([&](std::size_t, std::size_t, std::uint8_t) { concernsRuns = true; });
    if (!concernsRuns) return false;
    verdicts_.assign(runs.size(), 0);
    for (Selection& group : byStep_) group.clear();
    for (std::uint32_t i = 0; i < runs.size(); ++i) {
      byStep_[runs[i].step + (runs[i].state == Run::State::Waiting ? 1 : 0)].push_back(i);
    }
    bool any = false;
    forAdmittingGates([&](std::size_t gate, std::size_t group, std::uint8_t verdict) {
      const Selection& members = byStep_[group];
      const auto pass = [&](std::uint32_t run) {
        verdicts_[run] |= verdict;
        any = true;
      };
      FormulaTable* table = gates_.jointTable(gate);
      if (table == nullptr || members.empty()) return void(std::ranges::for_each(members, pass));
      for (const std::uint32_t run : members) table->addRow(tree_, runs[run].node, offer_.event);
      for (const std::uint32_t member : table->takeSelection()) pass(members[member]);
    });
    return any;
  }

  /// Replaces each set of runs with one path by their children and then their survivors, which keeps the order.
  void advance(Partition& partition) {
    const std::span<const Run> runs = partition.runs.items();
    next_.clear();
    for (std::size_t begin = 0, end = 0; begin < runs.size(); begin = end) {
      ++paths_;
      for (end = begin; end < runs.size() && runs[end].path == runs[begin].path; ++end) {
        const Run& run = runs[end];
        if ((verdicts_[end] & kExtends) != 0) branch(run.instance, run.node, run.step);
        if ((verdicts_[end] & kEnters) != 0 && run.state != Run::State::Blocked)
          branch(run.instance, run.node, run.step + 1);
      }
      for (std::size_t i = begin; i < end; ++i) {
        Run run = runs[i];
        run.state = stateAfterSkipping(run, verdicts_[i]);
        if (run.state == Run::State::Ended) {
          tree_.release(run.node);
        } else {
          next_.push_back(run);
        }
      }
    }
    partition.runs.assign(next_);
  }

  Run::State stateAfterSkipping(const Run& run, std::uint8_t verdict) const {
    const bool negated = (verdict & kNegates) != 0;
    if (run.state == Run::State::Waiting) return negated ? Run::State::Ended : run.state;
    const bool repeats = pattern_.steps[run.step].extend.has_value();
    const bool mustTake =
        pattern_.strategy == Strategy::SkipTillNextMatch && (verdict & (repeats ? kExtends : kEnters)) != 0;
    if (pattern_.isContiguous() || mustTake || (negated && !repeats)) return Run::State::Ended;
    return negated ? Run::State::Blocked : run.state;
  }

  /// Adds to `next_` the run `parent` with the event taken in `step`.
  void branch(std::uint64_t instance, RunId parent, std::size_t step) {
    Run run{instance, paths_, tree_.extend(parent, step, offer_.event), static_cast<std::uint16_t>(step),
            Run::State::Live};
    if (isLast(step)) {
      if (pattern_.steps[step].extend) {
        tree_.retain(run.node);
        next_.push_back(run);
      }
      run.state = Run::State::Candidate;
      hasCandidates_ = true;
    }
    next_.push_back(run);
    // Runs can double with every event. Each node has a run here and one in its partition.
    constexpr std::size_t kCheckEvery = std::size_t{1} << 18U;
    if (tree_.nodeBytes() < checkedBytes_ + kCheckEvery) return;
    checkedBytes_ = tree_.nodeBytes();
    output_->checkMemory(checkedBytes_ + 2 * next_.size() * sizeof(Run));
  }

  void start(Partition& partition, KeyId key) {
    next_.clear();
    ++paths_;
    branch(position_, kNoNode, 0);
    for (const Run& run : next_) partition.runs.push(run);
    if (!pattern_.within) return;
    const Time time = offer_.batch->start(offer_.row);
    deadlines_.push_back({time == kBeginning ? time : endAfter(time, *pattern_.within), position_, key});
  }

  /// Turns the candidates from position `from` on into matches, or ends them.
  void checkCandidates(Partition& partition, std::size_t from) {
    const std::span<Run> runs = partition.runs.items().subspan(from);
    candidates_.clear();
    for (Run& run : runs) {
      if (run.state != Run::State::Candidate) continue;
      run.state = Run::State::Ended;
      candidates_.push_back(&run);
      acceptance_.addRow(tree_, run.node, kNoEvent);
    }
    matchedInstances_.clear();
    for (const std::uint32_t accepted : acceptance_.takeSelection()) {
      Run& run = *candidates_[accepted];
      if (!matchedInstances_.empty() && matchedInstances_.back() == run.instance) continue;
      if (isObjectedTo(run, partition.objections.items())) continue;
      if (pattern_.endsInNegation()) {
        run.state = Run::State::Waiting;
        continue;
      }
      addMatch(run, offer_.batch->start(offer_.row), offer_.batch->end(offer_.row));
      if (pattern_.oneMatchPerInstance) matchedInstances_.push_back(run.instance);
    }
    for (const std::uint64_t instance : matchedInstances_) {
      for (Run& run : std::ranges::equal_range(runs, instance, {}, &Run::instance)) run.state = Run::State::Ended;
    }
    removeEnded(partition, from);
  }

  bool isObjectedTo(const Run& run, std::span<const Objection> objections) {
    const auto positionOf = [&](const Objection& objection) { return tree_.position(objection.event); };
    for (std::size_t i = 0; i < pattern_.lateNegations.size(); ++i) {
      const auto [after, before] = tree_.gapAfter(run.node, pattern_.lateNegations[i].afterStep);
      FormulaTable& table = *gates_.jointTable(pattern_.lateNegations[i].gate);
      for (auto each = std::ranges::upper_bound(objections, after, {}, positionOf);
           each != objections.end() && positionOf(*each) < before; ++each) {
        if (each->negation == i) table.addRow(tree_, run.node, each->event);
      }
      if (!table.takeSelection().empty()) return true;
    }
    return false;
  }

  void removeEnded(Partition& partition, std::size_t from) {
    const std::span<Run> runs = partition.runs.items();
    std::size_t kept = from;
    for (const Run& run : runs.subspan(from)) {
      if (run.state == Run::State::Ended) {
        tree_.release(run.node);
      } else {
        runs[kept++] = run;
      }
    }
    partition.runs.keepFirst(kept);
  }

  /// Lets go of the objections that no run can meet, and of a key without runs.
  void tidy(KeyId key) {
    Partition& partition = partitions_[key];
    const std::uint64_t oldest = partition.runs.empty() ? ~std::uint64_t{0} : partition.runs.items()[0].instance;
    while (!partition.objections.empty() && tree_.position(partition.objections.items()[0].event) <= oldest) {
      tree_.releaseEvent(partition.objections.items()[0].event);
      partition.objections.dropFront(1);
    }
    if (!partition.runs.empty()) return;
    // A small list is kept for the next key, which saves an allocation for each run.
    constexpr std::size_t kSmallList = 8;
    if (partition.runs.capacity() + partition.objections.capacity() > kSmallList) partition = {};
    keyTable_.erase(key);
    if (previousKey_ == key) previousKey_ = kNoKey;
  }

  /// Ends the runs whose deadline lies before `now`. Those that were waiting for it become matches.
  void passTime(Time now) {
    for (; !deadlines_.empty() && deadlines_.front().time < now; deadlines_.pop_front()) {
      const Deadline& deadline = deadlines_.front();
      Backlog<Run>& runs = partitions_[deadline.key].runs;
      std::size_t expired = 0;
      candidates_.clear();
      for (Run& run : runs.items()) {
        if (run.instance != deadline.instance) break;
        ++expired;
        if (run.state == Run::State::Waiting) candidates_.push_back(&run);
      }
      if (expired == 0) continue;
      if (candidates_.size() > 1) {
        std::ranges::stable_sort(candidates_, {}, [&](const Run* run) { return tree_.lastPosition(run->node); });
        if (pattern_.oneMatchPerInstance) candidates_.resize(1);
      }
      for (const Run* run : candidates_) addMatch(*run, deadline.time, kInfinity);
      for (const Run& run : runs.items().first(expired)) tree_.release(run.node);
      runs.dropFront(expired);
      tidy(static_cast<KeyId>(deadline.key));
    }
  }

  void addMatch(const Run& run, Time start, Time end) {
    results_.addRow(tree_, run.node, kNoEvent);
    starts_.appendInteger(start);
    ends_.appendInteger(end);
    if (asPart_) causes_.appendInteger(offer_.batch->columns.back()->integer(offer_.row));
    if (results_.size() >= output_->batchRows()) flush();
  }

  void flush() {
    if (results_.size() == 0) return;
    std::vector<ColumnPtr> columns = results_.takeColumns();
    if (asPart_) columns.push_back(share(std::exchange(causes_, Column())));
    output_->emit({.columns = std::move(columns),
                   .starts = share(std::exchange(starts_, Column(Type::Timestamp))),
                   .ends = share(std::exchange(ends_, Column(Type::Timestamp)))});
  }

  bool asPart_;
  std::shared_ptr<const Pattern> owned_;
  const Pattern& pattern_;
  GateKeeper gates_;
  FormulaTable acceptance_;
  FormulaTable results_;

  // Scratch for one call of `process`.
  Output* output_ = nullptr;
  std::vector<Keys> keys_;
  Offer offer_;
  std::vector<std::uint8_t> verdicts_;
  std::vector<Selection> byStep_;
  std::vector<Run> next_;
  std::vector<Run*> candidates_;
  std::vector<std::uint64_t> matchedInstances_;
  bool hasCandidates_ = false;
  Column starts_{Type::Timestamp};
  Column ends_{Type::Timestamp};
  Column causes_;
  std::size_t checkedBytes_ = 0;

  RunTree tree_;
  KeyTable keyTable_;
  std::vector<Partition> partitions_;
  /// One for each first event, in order. It outlives runs that end early.
  std::deque<Deadline> deadlines_;
  std::uint64_t position_ = 0;
  std::uint64_t paths_ = 0;
  KeyId previousKey_ = kNoKey;
};

}  // namespace

std::unique_ptr<Operator> makeMatcher(const std::shared_ptr<const Pattern>& pattern, const ColumnUse& use) {
  KeySplit split{.used = use.inputs, .makesTokens = false, .make = [pattern](bool asPart) {
                   return std::make_unique<Matcher>(pattern, asPart);
                 }};
  // Strict contiguity looks at the events of other keys, and no event completes a match that waits for a deadline.
  if (pattern->strategy != Strategy::StrictContiguity && !pattern->endsInNegation() &&
      std::ranges::all_of(pattern->keys, [](const auto& keys) { return keys.has_value(); })) {
    for (std::size_t port = 0; port < pattern->keys.size(); ++port)
      split.keys.push_back(columnKeys(pattern->inputs[port], *pattern->keys[port]));
  }
  return exchangeByKey(std::move(split));
}

}  // namespace nostos
