#include "operators/aggregates/aggregator.h"

namespace nostos {
namespace {

constexpr std::size_t kStepsAtOnce = 1024;

}  // namespace

Aggregator::Aggregator(const AggregatePlan& plan, const ColumnSet& used)
    : groups(plan.input, plan.groupBy), results(plan.output, used), groupBy_(plan.groupBy) {
  steps_.resize(kStepsAtOnce);
  for (std::size_t i = 0; i < groupBy_.size(); ++i) keyColumns_.push_back(used[i] ? &results.column(i) : nullptr);
  for (std::size_t i = 0; i < plan.aggregations.size(); ++i) {
    if (!used[groupBy_.size() + i]) continue;
    const Aggregation& aggregation = plan.aggregations[i];
    functions_.push_back(
        {.column = groupBy_.size() + i,
         .evaluators = std::vector<Evaluator>(aggregation.arguments.begin(), aggregation.arguments.end()),
         .arguments = std::vector<const Column*>(std::max<std::size_t>(aggregation.arguments.size(), 1)),
         .accumulator = aggregation.make()});
    scatters_ = scatters_ && functions_.back().accumulator->scatters();
  }
  if (groupBy_.empty()) keys_.assign(std::span<const Column* const>(), 1);
}

void Aggregator::begin(const Batch& batch, Output& output) {
  if (isGrouped()) keys_.assign(batch, groupBy_);
  beginWithoutKeys(batch, output);
}

void Aggregator::beginWithoutKeys(const Batch& batch, Output& output) {
  output_ = &output;
  batchRows_ = output.batchRows();
  batchSize_ = batch.size();
  if (batch.empty()) return;
  for (Function& function : functions_) {
    function.arguments[0] = batch.starts.get();
    for (std::size_t i = 0; i < function.evaluators.size(); ++i) {
      function.arguments[i] = function.values.emplace_back(function.evaluators[i].evaluate(batch)).get();
      output.countFailures(function.evaluators[i].takeFailures());
    }
  }
}

void Aggregator::end() {
  endWithoutFlush();
  results.flush(*output_);
}

void Aggregator::endWithoutFlush() {
  runSteps();
  position_ += batchSize_;
  for (Function& function : functions_) {
    function.values.clear();
    std::ranges::fill(function.arguments, nullptr);
  }
}

std::span<const KeyId> Aggregator::addToGroups(std::uint32_t begin, std::uint32_t end, std::vector<KeyId>& added) {
  rowGroups_.resize(batchSize_);
  const std::span<KeyId> ids(rowGroups_.data() + begin, isGrouped() ? end - begin : 1);
  if (!isGrouped()) ids[0] = kNoKey;
  if (!isGrouped() || !groups.findAll(keys_, begin, end, rowGroups_.data())) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] != kNoKey) continue;
      const std::size_t known = groups.size();
      ids[i] = groupOf(begin + i);
      if (groups.size() > known) added.push_back(ids[i]);
    }
  }
  if (!isGrouped()) {
    step(Kind::Add, 0, 0, begin, end);
  } else if (scatters_) {
    step(Kind::Scatter, 0, static_cast<KeyId>(groups.idLimit() - 1), begin, end);
  } else {
    for (std::uint32_t row = begin; row < end; ++row) step(Kind::Add, rowGroups_[row], rowGroups_[row], row, row + 1);
  }
  return ids;
}

void Aggregator::addToSlots(std::span<const std::uint32_t> slots, std::size_t slotLimit) {
  const auto rows = static_cast<std::uint32_t>(slots.size());
  if (rows == 0) return;
  if (!scatters_) {
    for (std::uint32_t row = 0; row < rows; ++row) step(Kind::Add, slots[row], slots[row], row, row + 1);
    return;
  }
  rowGroups_.clear();
  rowGroups_.append(slots.data(), rows);
  step(Kind::Scatter, 0, static_cast<std::uint32_t>(slotLimit - 1), 0, rows);
}

std::span<const KeyId> Aggregator::slide(const Batch& batch, std::uint32_t begin, std::uint32_t end,
                                         std::uint32_t mostRows) {
  flushIfFull();
  end = begin + std::min<std::size_t>(end - begin, batchRows_ - results.size());
  rowGroups_.resize(batchSize_);
  const std::span<KeyId> ids(rowGroups_.data() + begin, end - begin);
  if (isGrouped()) {
    groups.insertAll(keys_, begin, end, rowGroups_.data());
  } else {
    std::ranges::fill(ids, groupOf(0));
  }
  // A key stands for both zeros and all NaNs, so it may differ from the row's own value.
  if (std::ranges::any_of(groupBy_, [&](std::size_t column) { return batch.column(column).type == Type::Double; })) {
    for (const KeyId id : ids) groups.appendKey(id, keyColumns_);
  } else {
    for (std::size_t i = 0; i < groupBy_.size(); ++i) {
      if (keyColumns_[i] != nullptr) keyColumns_[i]->appendRange(batch.column(groupBy_[i]), begin, end);
    }
  }
  if (stepCount_ == steps_.size()) runSteps();
  steps_[stepCount_++] = {Kind::Slide, 0, mostRows, begin, end};
  return ids;
}

void Aggregator::flushIfFull() {
  if (results.size() < batchRows_) return;
  runSteps();
  results.flush(*output_);
}

void Aggregator::appendKey(KeyId key) {
  flushIfFull();
  if (isGrouped()) groups.appendKey(key, keyColumns_);
}

void Aggregator::appendResult(KeyId group, std::uint32_t slot, std::uint32_t first, std::uint32_t second) {
  appendKey(group);
  step(Kind::Emit, group, slot, first, second);
}

void Aggregator::appendResultOfSlot(KeyId key, std::uint32_t slot) {
  appendKey(key);
  step(Kind::Emit, slot, slot);
}

void Aggregator::runSteps() {
  if (stepCount_ == 0) return;
  const AggregateProgram program{{steps_.data(), std::exchange(stepCount_, 0)},
                                 slots_,
                                 std::max(groups.idLimit(), slots_),
                                 position_,
                                 rowGroups_.data()};
  for (Function& function : functions_) {
    output_->countFailures(function.accumulator->run(program, function.arguments, results.column(function.column)));
  }
}

void Aggregator::persist(Archive& archive) {
  archive(groups, results, slots_, position_);
  for (Function& function : functions_) function.accumulator->persist(archive);
}

}  // namespace nostos
