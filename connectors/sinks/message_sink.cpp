#include "nostos/message_sink.h"

#include <fmt/format.h>

#include "nostos/clock.h"
#include "nostos/options.h"

namespace nostos {

std::vector<ParameterSpec> DeliveryOptions::parametersAfter(std::vector<ParameterSpec> own) {
  own.push_back(
      {"queue", "integer",
       "A sink with a queue: the rows that may be on their way. More hold the plan back. 10,000 by default."});
  own.push_back(
      ParameterSpec::of(ParameterSpec::Role::TimeSpan, "drainTimeout",
                        "A sink with a queue: how long the end of a run waits for delivery. 10 seconds by default."));
  return own;
}

DeliveryOptions DeliveryOptions::from(Options& options) {
  // MQTT tells messages on their way apart by 16 bits.
  return {static_cast<std::size_t>(options.integer("queue", 10'000, 1, 60'000)),
          options.delay("drainTimeout", 10 * kSecond)};
}

void MessageSink::write(const Input& input) {
  for (std::size_t row = 0; row < input.batch().size(); ++row) {
    const Time start = input.batch().start(row);
    ties_ = std::exchange(lastStart_, start) == start ? ties_ + 1 : 0;
    Message message{.start = start, .tie = ties_};
    encoder_->appendMessage(input.batch(), row, message.payload);
    if (keyOf_) message.key = keyOf_(input.batch(), row);
    written_.push_back(std::move(message));
  }
}

bool MessageSink::hasGivenUp() const { return interrupted_ || steadyNow() - lastProgress_ >= options_.drainTimeout; }

void MessageSink::throwIfDead() const {
  if (dead_) throw IoError(problem_);
}

void MessageSink::countGivenUp(const std::string& cause) {
  ++givenUp_;
  notify_("undelivered", fmt::format("gave up on a row, {} so far: {}", givenUp_ + givenUpEarlier_, cause));
}

const MessageSink::Message& MessageSink::admit(Message message) {
  if (onTheirWay_.empty()) lastProgress_ = steadyNow();
  message.number = ++admitted_;
  return onTheirWay_.emplace_hint(onTheirWay_.end(), admitted_, std::move(message))->second;
}

bool MessageSink::tryFlush() {
  for (; !written_.empty(); written_.pop_front()) {
    std::unique_lock lock(mutex_);
    throwIfDead();
    if (onTheirWay_.size() < options_.queue) {
      const Message& message = admit(std::move(written_.front()));
      lock.unlock();
      send(message);
    } else if (interrupted_) {
      // Only what was in flight can still come, and a last checkpoint may keep it.
      admit(std::move(written_.front()));
    } else if (hasGivenUp()) {
      countGivenUp("the queue is full, and nothing was delivered within 'drainTimeout'");
    } else {
      return false;
    }
  }
  return true;
}

void MessageSink::waitForFewerThan(std::size_t count) {
  std::unique_lock lock(mutex_);
  while (onTheirWay_.size() >= count && !hasGivenUp() && !dead_ && !suspended_) {
    changed_.wait_for(lock, std::chrono::nanoseconds(lastProgress_ + options_.drainTimeout - steadyNow()));
  }
}

void MessageSink::flush() {
  while (!tryFlush()) waitForFewerThan(options_.queue);
}

void MessageSink::close() {
  flush();
  waitForFewerThan(1);
  stop();
  const std::scoped_lock lock(mutex_);
  left_ = onTheirWay_.size();
  if (left_ + givenUp_ > 0 && problem_.empty()) problem_ = "no answer came";
  if (left_ > 0 && !suspended_)
    notify_("left", fmt::format("gave up on the rows that were still on their way: {}", left_));
  if (left_ > 0) throwIfDead();
}

void MessageSink::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  changed_.notify_all();
}

void MessageSink::suspend() {
  const std::scoped_lock lock(mutex_);
  suspended_ = true;
}

void MessageSink::persist(Archive& archive) {
  archive(lastStart_, ties_);
  if (!archive.loading()) return save(archive);
  if (archive.format() > 1) load(archive);
}

void MessageSink::save(Archive& archive) {
  // A row that is confirmed in this time need not be sent again after a restart.
  constexpr std::chrono::milliseconds kPatience(500);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPatience, [&] { return onTheirWay_.empty() || failing_ || left_ > 0 || hasGivenUp(); });
  if (!onTheirWay_.empty()) throwIfDead();
  std::uint64_t givenUp = givenUp_ + givenUpEarlier_;
  archive(givenUp);
  archive.length(onTheirWay_.size());
  for (auto& [number, message] : onTheirWay_) archive(message);
}

void MessageSink::load(Archive& archive) {
  std::uint64_t givenUp = 0;
  std::vector<Message> kept;
  archive(givenUp, kept);
  if (givenUp > 0) notify_("given up earlier", fmt::format("rows that earlier runs gave up on: {}", givenUp));
  if (!kept.empty()) notify_("resumed", fmt::format("rows from the checkpoint that are sent again: {}", kept.size()));
  std::unique_lock lock(mutex_);
  givenUpEarlier_ = givenUp;
  resumed_ = kept.size();
  for (Message& message : kept) {
    const Message& admitted = admit(std::move(message));
    lock.unlock();
    send(admitted);
    lock.lock();
  }
}

void MessageSink::delivered(const Message& message) {
  noteRecovery();
  const std::scoped_lock lock(mutex_);
  onTheirWay_.erase(std::uint64_t{message.number});
  lastProgress_ = steadyNow();
  changed_.notify_all();
}

void MessageSink::giveUp(const Message& message, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  onTheirWay_.erase(std::uint64_t{message.number});
  problem_ = cause;
  countGivenUp(cause);
  changed_.notify_all();
}

void MessageSink::noteProblem(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  if (dead_) return;
  problem_ = problem;
  if (!std::exchange(failing_, true)) notify_("lost", "cannot deliver for now: " + problem);
  changed_.notify_all();
}

void MessageSink::noteRecovery() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(failing_, false)) notify_("regained", "can deliver again");
}

void MessageSink::noteProgress() {
  const std::scoped_lock lock(mutex_);
  lastProgress_ = steadyNow();
}

void MessageSink::fail(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(dead_, true)) return;
  problem_ = cause;
  notify_("dead", "cannot deliver any more: " + cause);
  changed_.notify_all();
}

std::uint64_t MessageSink::undelivered() const {
  const std::scoped_lock lock(mutex_);
  return givenUp_ + left_;
}

std::uint64_t MessageSink::resumedRows() const {
  const std::scoped_lock lock(mutex_);
  return resumed_;
}

std::string MessageSink::problem() const {
  const std::scoped_lock lock(mutex_);
  return left_ > 0 && suspended_ ? fmt::format("{}; the checkpoint keeps {} for the next run", problem_, left_)
                                 : problem_;
}

}  // namespace nostos
