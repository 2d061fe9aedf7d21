#include "operators/patterns/match_output.h"

namespace nostos {
namespace {

ColumnSet copiedColumns(const RecognizerPlan& plan) {
  ColumnSet copied(plan.input.size());
  for (const std::size_t column : plan.leading) copied[column] = true;
  for (const std::size_t column : plan.trailing) copied[column] = true;
  return copied;
}

}  // namespace

ReferenceColumns::ReferenceColumns(const RowFormulas& formulas)
    : evaluators(formulas.expressions.begin(), formulas.expressions.end()) {
  columns.reserve(formulas.references.size());
  for (const RowReference& reference : formulas.references) pointers.push_back(&columns.emplace_back(reference.type()));
}

void ReferenceColumns::clear() {
  for (Column& column : columns) column.truncate(0);
}

MatchOutput::MatchOutput(const RecognizerPlan& plan, bool asPart)
    : plan_(plan), measures_(plan.measures), copied_(plan.input, copiedColumns(plan)) {
  if (asPart) places_.emplace();
}

void MatchOutput::add(std::int64_t first, const Labels& labels, std::int64_t matchNumber, const Decision& decision,
                      const RowsInView& rows, Output& output) {
  const auto replay = [&](Summary& summary, const auto& afterEach) {
    std::int64_t number = first;
    for (const VariableRun& run : labels) {
      for (std::uint32_t i = 0; i < run.rows; ++i, ++number) {
        plan_.measures.take(summary, run.variable, number, rows);
        afterEach(number, run.variable);
      }
    }
  };
  Summary whole(plan_.measures.words);
  replay(whole, [](std::int64_t /*number*/, std::size_t /*variable*/) {});

  const auto appendRow = [&](const Summary& running, std::int64_t number, std::optional<std::size_t> variable) {
    for (std::size_t i = 0; i < measures_.columns.size(); ++i) {
      const RowReference& reference = plan_.measures.references[i];
      Column& to = measures_.columns[i];
      if (reference.kind == RowReference::Kind::MatchNumber) {
        to.appendInteger(matchNumber);
      } else if (reference.kind != RowReference::Kind::Classifier) {
        appendReference(reference, reference.isFinal ? whole : running, number, rows, to);
      } else {
        to.appendValue(variable ? Value(plan_.regex.variables[*variable]) : Value());
      }
    }
    rows.store.appendRow(static_cast<Slot>(rows.history[number].slot), copied_);
    copied_.appendInterval(decision.instant, kInfinity);
    if (places_)
      places_->appendInteger(
          static_cast<std::int64_t>(static_cast<std::uint64_t>(decision.cause) << 60U | decision.position));
    if (copied_.size() >= output.batchRows()) flush(output);
  };
  if (labels.empty()) return appendRow(whole, first, std::nullopt);
  if (!plan_.givesAllRows) return appendRow(whole, first, labels.back().variable);
  Summary running(plan_.measures.words);
  replay(running, [&](std::int64_t number, std::size_t variable) { appendRow(running, number, variable); });
}

void MatchOutput::flush(Output& output) {
  const Batch copied = copied_.take();
  if (copied.empty()) return;
  Batch result{{}, copied.starts, nullptr};
  for (const std::size_t column : plan_.leading) result.columns.push_back(copied.columns[column]);
  for (Evaluator& measure : measures_.evaluators) {
    const Column& values = measure.evaluate(measures_.pointers, copied.size());
    Column exact(values.type);
    exact.appendRange(values, 0, copied.size());
    result.columns.push_back(share(std::move(exact)));
    output.countFailures(measure.takeFailures());
  }
  for (const std::size_t column : plan_.trailing) result.columns.push_back(copied.columns[column]);
  if (places_) result.columns.push_back(share(std::exchange(*places_, Column())));
  measures_.clear();
  output.emit(std::move(result));
}

}  // namespace nostos
