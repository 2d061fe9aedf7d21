#include "nostos/evaluator.h"
#include "nostos/timing.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/chains.h"
#include "operators/windows/span_buffer.h"
#include "operators/windows/whole_instants.h"
#include "operators/windows/windows.h"
#include "runtime/close_relay.h"

namespace nostos {
namespace {

struct PredicateRule {
  ExpressionPtr start;
  ExpressionPtr end;
  std::vector<std::size_t> partition;
  bool sameStart;
};

class PredicateWindow final : public Operator {
 public:
  PredicateWindow(const PredicateRule& rule, const Schema& schema, const ColumnUse& use)
      : rule_(rule),
        start_(rule.start),
        end_(rule.end),
        instants_(schema, use.inputs[0]),
        table_(schema, rule.partition),
        spans_(schema, use.outputs[0]) {}

  void process(const Input& input, Output& output) override {
    instants_.feed(input, [&](const Batch& batch) {
      if (rule_.sameStart) {
        collect(batch);
      } else {
        stamp(batch, output);
      }
    });
    spans_.release(output, [&](SpanBuffer::SpanId span) {
      if (input.finished()) spans_.end(span, kInfinity);
    });
    output.countFailures(start_.takeFailures() + end_.takeFailures());
  }

  Time heartbeat(Time inputHeartbeat) const override { return spans_.heartbeat(inputHeartbeat); }

  void persist(Archive& archive) override { archive(instants_, table_, windows_, spans_, nextToken_); }

 private:
  /// Calls `open(row, key)` for the number of a new window, `join(window, row)` and `close(window, row)`.
  template <class Open, class Join, class Shut>
  void walk(const Batch& batch, Open open, Join join, Shut close) {
    const ColumnPtr starts = start_.evaluate(batch);
    const ColumnPtr ends = end_.evaluate(batch);
    const auto meets = [](const ColumnPtr& test, std::size_t row) {
      return !test->isNull(row) && test->integer(row) != 0;
    };
    keys_.assign(batch, rule_.partition);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      KeyId key = table_.find(keys_, row);
      if (key != kNoKey && meets(ends, row)) {
        close(windows_[key], row);
        table_.erase(std::exchange(key, kNoKey));
      }
      if (key == kNoKey && meets(starts, row)) {
        key = table_.insert(keys_, row);
        entryFor(windows_, key) = open(row, key);
      }
      if (key != kNoKey) join(windows_[key], row);
    }
  }

  void collect(const Batch& batch) {
    walk(
        batch, [&](std::size_t row, KeyId key) { return spans_.begin(batch.start(row), key); },
        [&](std::uint64_t span, std::size_t row) { spans_.add(span, batch, row); },
        [&](std::uint64_t span, std::size_t row) { spans_.end(span, batch.start(row)); });
  }

  void stamp(Batch batch, Output& output) {
    // A row outside every window keeps an empty interval.
    Column ends = *batch.starts;
    std::vector<Close> closes;
    walk(
        batch, [&](std::size_t /*row*/, KeyId /*key*/) { return nextToken_++; },
        [&](std::uint64_t token, std::size_t row) { ends.words[row] = static_cast<Time>(token); },
        [&](std::uint64_t token, std::size_t row) { closes.push_back({static_cast<Time>(token), batch.start(row)}); });
    batch.ends = share(std::move(ends));
    writeEnds(batch, closes);
    for (const Close& close : closes) output.close(close.token, close.end);
    emitExisting(std::move(batch), output);
  }

  PredicateRule rule_;
  Evaluator start_;
  Evaluator end_;
  Keys keys_;
  WholeInstants instants_;
  KeyTable table_;
  /// Each key's open window: a span, or without sameStartTime a token.
  std::vector<std::uint64_t> windows_;
  SpanBuffer spans_;
  Time nextToken_ = kFirstToken;
};

PlanNode bindPredicateWindow(const Call& call) {
  const Schema& schema = call.input().schema;
  const PredicateRule rule{call.predicate(call.get("start"), schema), call.predicate(call.get("end"), schema),
                           call.columns("partition"), call.flag("sameStartTime", false)};
  PlanNode node = windowNode(call, {EndShape::Order::Ascending, true, rule.partition});
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant});
  node.keyedBy(rule.partition);
  node.readsColumns(0, columnsOf(*rule.start));
  node.readsColumns(0, columnsOf(*rule.end));
  node.growthHint = "a window stays until a row meets `end`, and with sameStartTime it holds back all later ones";
  node.makeOperator = [rule, schema](const ColumnUse& use) {
    return std::make_unique<PredicateWindow>(rule, schema, use);
  };
  return node;
}

}  // namespace

OperatorSpec predicateWindowSpec() {
  return {.name = "PREDICATEWINDOW",
          .help =
              "Keeps the rows from one that meets `start` until, and without, a later one that meets `end`. All end "
              "at that row's start, and if it meets `start` too it opens the next window.",
          .example = "episodes = PREDICATEWINDOW({start='temp > 90', end='temp < 80', sameStartTime=true}, plant)",
          .parameters = {{"start", "predicate", "Opens a window where none is open.", true},
                         {"end", "predicate", "Closes the open window.", true},
                         {"partition", "columns", "Each partition has its own windows."},
                         {"sameStartTime", "Boolean", "All rows of a window take the start of its first."}},
          .bind = bindPredicateWindow};
}

}  // namespace nostos
