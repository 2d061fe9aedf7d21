#include "runtime/pipeline.h"

#include "nostos/clock.h"
#include "runtime/parallel.h"

namespace nostos {

void Pipeline::add(Entry entry, std::size_t partitions, bool isDivided) {
  std::unique_lock lock(mutex_);
  partitions_.resize(partitions, {nextNumber_});
  const Job division{&flights_.emplace_back(Flight{std::move(entry), nextNumber_++, partitions}), kDivide};
  if (isDivided) {
    follow(division, true);
  } else {
    jobs_.push_back(division);
  }
  announce(lock);
}

void Pipeline::work() {
  std::unique_lock lock(mutex_);
  --offers_;
  while (!jobs_.empty()) {
    if (!workHolding(lock)) continue;
    announce(lock);
    host_.onReady();
    lock.lock();
  }
}

bool Pipeline::workHolding(std::unique_lock<std::mutex>& lock) {
  const Job job = jobs_.front();
  jobs_.pop_front();
  Flight& flight = *job.flight;
  const bool isSound = flight.number < brokenFrom_;
  const bool isLast = job.stage == kRejoin || partitions_.empty();
  announce(lock);

  bool isComplete = true;
  std::exception_ptr error;
  Duration taken = 0;
  try {
    Round& round = *flight.entry.round;
    const std::int64_t began = steadyNow();
    if (isSound && job.stage == kDivide) round.divide();
    if (isSound && job.stage < kRejoin) isComplete = round.run(job.stage);
    if (isSound && job.stage == kRejoin) round.rejoin();
    const ForkedTime forks = takeForkedTime();
    taken = steadyNow() - began - forks.waited + forks.worked;
    if (isSound && isLast) flight.entry.origin.ahead = host_.lookAhead(round);
  } catch (...) {
    error = std::current_exception();
  }

  lock.lock();
  (job.stage < kRejoin ? flight.entry.running : flight.entry.besides) += taken;
  if (error && !flight.entry.error) {
    flight.entry.error = error;
    brokenFrom_ = std::min(brokenFrom_, flight.number);
  }
  follow(job, isComplete);
  return flight.isDone && &flight == &flights_.front();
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
  }
}

void Pipeline::offerNextRound(std::size_t partition) {
  Partition& state = partitions_[partition];
  if (state.isTaken || state.nextRound == nextNumber_) return;
  Flight& flight = flights_[state.nextRound - flights_.front().number];
  if (!flight.isDivided) return;
  state.isTaken = true;
  jobs_.push_back({&flight, partition});
}

void Pipeline::moveOn(std::size_t partition) {
  partitions_[partition] = {partitions_[partition].nextRound + 1};
  offerNextRound(partition);
}

void Pipeline::announce(std::unique_lock<std::mutex>& lock) {
  // Each thread that comes calls for more, so no one thread has to call them all.
  constexpr std::size_t kMostOffers = 2;
  std::size_t offers = std::max(std::min(jobs_.size(), kMostOffers), offers_) - offers_;
  offers_ += offers;
  if (!jobs_.empty() || (!flights_.empty() && flights_.front().isDone)) changed_.notify_all();
  lock.unlock();
  for (; offers > 0; --offers) host_.offerWork();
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
    }
  }
  Entry* done = oldest.isDone ? &oldest.entry : nullptr;
  announce(lock);
  return done;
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
