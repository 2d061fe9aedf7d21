#include "runtime/operator_node.h"

#include "runtime/inspectable.h"
#include "runtime/work_ahead.h"

namespace nostos {

OperatorNode::OperatorNode(NodeSpec spec, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode)
    : ReaderNode(std::move(spec.description), std::move(upstream), run, flowNode),
      operator_(std::move(spec.op)),
      staged_(dynamic_cast<StagedOperator*>(operator_.get())),
      pipeline_({[this] { Scheduler::spawn(this->flowNode(), {shared_from_this(), &worker_}); },
                 [this](const Round& round) { return WorkAhead::of(*this, round.results()); },
                 [this] { wake(true); }}) {
  if (staged_ != nullptr) staged_->expect({run.settings.threads, run.settings.isCheckpointed, &run.stateBytes});
}

bool OperatorNode::drain() {
  emitRounds(SIZE_MAX);
  while (const std::shared_ptr<const Barrier> barrier = pull()) {
    emitRounds(0);
    pass(barrier);
    knowsReaders_ = false;
  }
  if (isInspected_) answerInspection();
  return true;
}

void OperatorNode::consume(const Input& input) {
  const std::span<const Close> relayed = description().relaysCloses ? input.closes : std::span<const Close>();
  if (staged_ != nullptr && beginRound(input, relayed)) return emitRounds(2 * run_.settings.threads + 2);
  for (const Close& close : relayed) outlets().close(close);
  operator_->process(input, *this);
  send(operator_->heartbeat(input.heartbeat));
}

bool OperatorNode::beginRound(const Input& input, std::span<const Close> relayed) {
  if (!std::exchange(knowsReaders_, true)) staged_->siftWith(siftingByReader());
  if (run_.settings.threads == 1) return false;
  std::unique_ptr<Round> round(static_cast<Round*>(takePrepared(input).release()));
  const bool isDivided = round != nullptr;
  if (!isDivided && pipeline_.size() == 0 && !staged_->isWorthRound(input, *this)) return false;
  if (!isDivided) round = staged_->begin(input, *this);
  round->place(input);
  pipeline_.add({std::move(round), origin_, {relayed.begin(), relayed.end()}}, staged_->partitions(), isDivided);
  return true;
}

std::unique_ptr<Prepared> OperatorNode::prepare(std::size_t port, const Batch& batch) {
  if (staged_ == nullptr || !staged_->beginsAhead(port)) return nullptr;
  std::vector<Batch> batches(description().inputs.size());
  batches[port] = batch;
  const RowRun all{static_cast<std::uint32_t>(port), 0, static_cast<std::uint32_t>(batch.size())};
  std::unique_ptr<Round> round = staged_->begin({.batches = batches, .runs = {&all, 1}}, *this);
  round->divide();
  return round;
}

Sifting OperatorNode::siftingByReader() {
  const std::shared_ptr<const Outlets::Links> links = outlets().linksOfFirstPort();
  if (links->size() != 1) return {};
  ReaderNode& reader = *links->front().reader;
  Sifting sifting = reader.sifting();
  sifting.countDropped = [this, &reader](std::size_t rows) {
    countSiftedOut(rows);
    reader.countSiftedIn(rows);
  };
  return sifting;
}

void OperatorNode::emitRounds(std::size_t most) {
  while (pipeline_.size() > 0) {
    const std::int64_t began = steadyNow();
    Pipeline::Entry* entry = pipeline_.ready(pipeline_.size() > most);
    if (entry == nullptr) return;
    const auto unspread = static_cast<Duration>(static_cast<double>(entry->running) * staged_->busiestShare());
    noteSpread(steadyNow() - began - unspread, entry->running - unspread + entry->besides);
    std::swap(origin_, entry->origin);
    guarded([&] { emitRound(*entry); });
    std::swap(origin_, entry->origin);
    pipeline_.pop();
  }
}

void OperatorNode::emitRound(Pipeline::Entry& entry) {
  if (entry.error) std::rethrow_exception(entry.error);
  for (const Close& close : entry.closes) outlets().close(close);
  send(entry.round->emit(*this));
}

std::shared_future<Batch> OperatorNode::inspect() {
  std::unique_lock lock(inspectionMutex_);
  if (!isInspected_) inspected_ = (inspection_ = {}).get_future();
  isInspected_ = true;
  std::shared_future<Batch> answer = inspected_;
  lock.unlock();
  wake(false);
  return answer;
}

void OperatorNode::answerInspection() {
  Batch rows;
  if (const auto* shown = dynamic_cast<const Inspectable*>(operator_.get())) guarded([&] { rows = shown->inspect(); });
  const std::scoped_lock lock(inspectionMutex_);
  inspection_.set_value(std::move(rows));
  isInspected_ = false;
}

void OperatorNode::persist(Archive& archive) {
  ReaderNode::persist(archive);
  operator_->persist(archive);
}

}  // namespace nostos
