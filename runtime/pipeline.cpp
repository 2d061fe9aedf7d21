#include "runtime/pipeline.h"

#include "nostos/clock.h"
#include "runtime/parallel.h"

namespace nostos {

void Pipeline::add(Entry entry, std::size_t partitions) {
  std::unique_lock lock(mutex_);
  partitions_.resize(partitions, {nextNumber_});
  jobs_.push_back({&flights_.emplace_back(Flight{std::move(entry), nextNumber_++, partitions}), kDivide});
  ++unannounced_;
  announce(lock);
}

bool Pipeline::work() {
  std::unique_lock lock(mutex_);
  return !jobs_.empty() && workHolding(lock);
}

bool Pipeline::workHolding(std::unique_lock<std::mutex>& lock) {
  const Job job = jobs_.front();
  jobs_.pop_front();
  Flight& flight = *job.flight;
  const bool isSound = flight.number < brokenFrom_;
  lock.unlock();

  bool isComplete = true;
  std::exception_ptr error;
  const std::int64_t began = steadyNow();
  try {
    Round& round = *flight.entry.round;
    if (isSound && job.stage == kDivide) round.divide();
    if (isSound && job.stage < kRejoin) isComplete = round.run(job.stage);
    if (isSound && job.stage == kRejoin) round.rejoin();
  } catch (...) {
    error = std::current_exception();
  }
  const ForkedTime forks = takeForkedTime();
  const Duration taken = steadyNow() - began - forks.waited + forks.worked;

  lock.lock();
  (job.stage < kRejoin ? flight.entry.running : flight.entry.besides) += taken;
  if (error && !flight.entry.error) {
    flight.entry.error = error;
    brokenFrom_ = std::min(brokenFrom_, flight.number);
  }
  follow(job, isComplete);
  const bool isOldestReady = flight.isDone && &flight == &flights_.front();
  announce(lock);
  return isOldestReady;
}

void Pipeline::follow(const Job& done, bool isComplete) {
  Flight& flight = *done.flight;
  if (done.stage == kRejoin || partitions_.empty()) {
    flight.isDone = true;
  } else if (done.stage == kDivide) {
    flight.isDivided = true;
    for (std::size_t partition = 0; partition < partitions_.size(); ++partition) offerNextRound(partition);
  } else {
    if (isComplete) {
      moveOn(done.stage);
    } else {
      flight.paused.push_back(done.stage);
    }
    if (--flight.partitionsLeft > 0) return;
    flight.isDone = !flight.paused.empty();
    if (flight.isDone) return;
    // Rows that are nearly through go first.
    jobs_.push_front({&flight, kRejoin});
    ++unannounced_;
  }
}

void Pipeline::offerNextRound(std::size_t partition) {
  Partition& state = partitions_[partition];
  if (state.isTaken || state.nextRound == nextNumber_) return;
  Flight& flight = flights_[state.nextRound - flights_.front().number];
  if (!flight.isDivided) return;
  state.isTaken = true;
  jobs_.push_back({&flight, partition});
  ++unannounced_;
}

void Pipeline::moveOn(std::size_t partition) {
  partitions_[partition] = {partitions_[partition].nextRound + 1};
  offerNextRound(partition);
}

void Pipeline::announce(std::unique_lock<std::mutex>& lock) {
  std::size_t jobs = std::exchange(unannounced_, 0);
  changed_.notify_all();
  lock.unlock();
  for (; jobs > 0; --jobs) offerJob_();
}

Pipeline::Entry* Pipeline::ready(bool waits) {
  if (flights_.empty()) return nullptr;
  std::unique_lock lock(mutex_);
  Flight& oldest = flights_.front();
  while (waits && !oldest.isDone) {
    if (jobs_.empty()) {
      changed_.wait(lock);
    } else {
      workHolding(lock);
      lock.lock();
    }
  }
  return oldest.isDone ? &oldest.entry : nullptr;
}

void Pipeline::pop() {
  // Its ticket takes the source's lock when it goes, so it outlives ours.
  const Entry leaving = std::move(flights_.front().entry);
  std::unique_lock lock(mutex_);
  for (const std::size_t partition : flights_.front().paused) moveOn(partition);
  flights_.pop_front();
  announce(lock);
}

}  // namespace nostos
