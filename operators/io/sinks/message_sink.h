// A sink whose rows are confirmed one by one, some time after they were handed over.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "operators/io/formats/encoder.h"

namespace nostos {

struct DeliveryOptions {
  /// The rows that may be on their way.
  std::size_t queue;
  /// After this long without a delivery, rows that do not fit the queue are dropped and closing gives up.
  Duration drainTimeout;

  static DeliveryOptions from(Options& options, Duration unit);
};

/// A receiver that is slow holds the plan back, and one that is gone does not.
class MessageSink : public Sink {
 public:
  void write(const Input& input) override;
  bool tryFlush() override;
  void flush() override;
  void close() override;
  void interrupt() override;
  std::uint64_t undelivered() const override;
  std::string problem() const override;
  /// Waits for the rows on their way, which would otherwise be lost to a run that continues from here.
  void persist(Archive& archive) override {
    drain();
    archive(lastStart_, ties_);
  }

 protected:
  struct Message {
    std::string payload;
    std::optional<std::string> key;
    /// The row's start and its place among the rows of that start, which are the same in every run over this input.
    Time start = 0;
    std::uint64_t tie = 0;
  };

  /// `keyOf` may be unset.
  MessageSink(std::unique_ptr<Encoder> encoder, DeliveryOptions options,
              std::function<std::optional<std::string>(const Batch&, std::size_t)> keyOf = {})
      : encoder_(std::move(encoder)), options_(options), keyOf_(std::move(keyOf)) {}

  /// Starts to deliver, without blocking. `settle` must follow once, unless `stop` comes first.
  virtual void send(Message message) = 0;
  /// Ends all delivery. It may be called twice.
  virtual void stop() = 0;

  // Any thread.

  void settle(bool delivered);
  void noteProblem(std::string problem);

 private:
  bool hasGivenUp() const;
  /// Waits until fewer than `count` rows are on their way, or until it has given up.
  void waitForFewerThan(std::size_t count);
  void drain() { waitForFewerThan(1); }

  std::unique_ptr<Encoder> encoder_;
  DeliveryOptions options_;
  std::function<std::optional<std::string>(const Batch&, std::size_t)> keyOf_;
  std::deque<Message> written_;
  Time lastStart_ = kInfinity;
  std::uint64_t ties_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t onTheirWay_ = 0;
  Time lastProgress_ = 0;
  bool interrupted_ = false;
  std::uint64_t undelivered_ = 0;
  std::string problem_;
};

}  // namespace nostos
