#include <algorithm>

#include "nostos/timing.h"
#include "operators/state/chains.h"
#include "operators/windows/span_buffer.h"
#include "operators/windows/windows.h"

namespace nostos {
namespace {

class SessionWindow final : public Operator {
 public:
  SessionWindow(SessionRule rule, const Schema& schema, const ColumnSet& kept)
      : rule_(std::move(rule)), table_(schema, rule_.partition), spans_(schema, kept) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    keys_.assign(batch, rule_.partition);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const std::size_t known = table_.size();
      const KeyId key = table_.insert(keys_, row);
      SpanBuffer::SpanId& session = entryFor(sessions_, key);
      if (table_.size() > known || endIfOver(session, batch.start(row))) session = spans_.begin(batch.start(row), key);
      spans_.add(session, batch, row);
    }
    spans_.release(output, [&](SpanBuffer::SpanId session) {
      if (endIfOver(session, input.heartbeat)) table_.erase(spans_[session].key);
    });
  }

  Time heartbeat(Time inputHeartbeat) const override { return spans_.heartbeat(inputHeartbeat); }

  void persist(Archive& archive) override { archive(table_, sessions_, spans_); }

 private:
  /// Ends a session that a row at `time` could not join.
  bool endIfOver(SpanBuffer::SpanId session, Time time) {
    const SpanBuffer::Span& span = spans_[session];
    const Time end = endAfter(span.last, rule_.threshold);
    const Time full = rule_.maxDuration == 0 ? kInfinity : endAfter(span.start, rule_.maxDuration);
    if (time < std::min(end, full)) return false;
    spans_.end(session, end);
    return true;
  }

  SessionRule rule_;
  Keys keys_;
  KeyTable table_;
  /// Each key's open session.
  std::vector<SpanBuffer::SpanId> sessions_;
  SpanBuffer spans_;
};

PlanNode bindSessionWindow(const Call& call) {
  const SessionRule rule{call.positiveDuration("threshold"),
                         call.find("maxDuration") != nullptr ? call.positiveDuration("maxDuration") : 0,
                         call.columns("partition")};
  PlanNode node = windowNode(call, {EndShape::Order::Ascending, true, rule.partition});
  node.timing = share(Timing{.lag = call.positiveDuration("threshold") - 1});
  node.keyedBy(rule.partition);
  node.growthHint = "one long session holds back all that began later, so set maxDuration";
  node.makeOperator = SessionWindowMaker{rule, call.input().schema};
  return node;
}

}  // namespace

std::unique_ptr<Operator> SessionWindowMaker::operator()(const ColumnUse& use) const {
  return std::make_unique<SessionWindow>(rule, schema, use.outputs[0]);
}

OperatorSpec sessionWindowSpec() {
  return {.name = "SESSIONWINDOW",
          .help = "Rows less than `threshold` apart form a session, and share `[first start, last start + threshold)`.",
          .example = "bursts = SESSIONWINDOW({threshold=[5, 'MINUTES'], partition=['machine']}, plant)",
          .parameters = {{"threshold", "duration", "The gap in event time that ends a session.", true},
                         {"partition", "columns", "Each partition has its own sessions."},
                         {"maxDuration", "duration", "A row this long after the first starts a new session."}},
          .bind = bindSessionWindow};
}

}  // namespace nostos
