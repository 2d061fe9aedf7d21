#include "operators/io/sinks/message_sink.h"

#include "operators/io/options.h"
#include "runtime/steady_clock.h"

namespace nostos {

DeliveryOptions DeliveryOptions::from(Options& options, Duration unit) {
  // MQTT tells messages on their way apart by 16 bits.
  return {static_cast<std::size_t>(options.integer("queue", 10'000, 1, 60'000)),
          options.delay("drainTimeout", unit, 10 * kSecond)};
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

bool MessageSink::tryFlush() {
  for (; !written_.empty(); written_.pop_front()) {
    std::unique_lock lock(mutex_);
    if (onTheirWay_ < options_.queue) {
      if (onTheirWay_++ == 0) lastProgress_ = steadyNow();
      lock.unlock();
      send(std::move(written_.front()));
    } else if (hasGivenUp()) {
      ++undelivered_;
    } else {
      return false;
    }
  }
  return true;
}

void MessageSink::waitForFewerThan(std::size_t count) {
  std::unique_lock lock(mutex_);
  while (onTheirWay_ >= count && !hasGivenUp()) {
    changed_.wait_for(lock, std::chrono::nanoseconds(lastProgress_ + options_.drainTimeout - steadyNow()));
  }
}

void MessageSink::flush() {
  while (!tryFlush()) waitForFewerThan(options_.queue);
}

void MessageSink::close() {
  flush();
  drain();
  stop();
  const std::scoped_lock lock(mutex_);
  undelivered_ += std::exchange(onTheirWay_, 0);
  if (undelivered_ > 0 && problem_.empty()) problem_ = "no answer came";
}

void MessageSink::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  changed_.notify_all();
}

void MessageSink::settle(bool delivered) {
  const std::scoped_lock lock(mutex_);
  --onTheirWay_;
  if (delivered) {
    lastProgress_ = steadyNow();
  } else {
    ++undelivered_;
  }
  changed_.notify_all();
}

void MessageSink::noteProblem(std::string problem) {
  const std::scoped_lock lock(mutex_);
  problem_ = std::move(problem);
}

std::uint64_t MessageSink::undelivered() const {
  const std::scoped_lock lock(mutex_);
  return undelivered_;
}

std::string MessageSink::problem() const {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

}  // namespace nostos
