// A sink whose rows are confirmed one by one, some time after they were handed over.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "nostos/connector.h"

namespace nostos {

struct DeliveryOptions {
  /// The rows that may be on their way.
  std::size_t queue;
  /// After this long without a delivery, rows that do not fit the queue are dropped and closing gives up.
  Duration drainTimeout;

  static DeliveryOptions from(Options& options);
  /// Those that `from` reads, after a transport's own.
  static std::vector<ParameterSpec> parametersAfter(std::vector<ParameterSpec> own);
};

/// A receiver that is slow holds the plan back, and one that is gone does not. The rows on their way are part of a
/// checkpoint, and a run that resumes it sends them again.
class MessageSink : public Sink {
 public:
  void write(const Input& input) override;
  bool tryFlush() override;
  void flush() override;
  void close() override;
  void interrupt() override;
  void suspend() override;
  std::uint64_t undelivered() const override;
  std::uint64_t resumedRows() const override;
  std::string problem() const override;
  void persist(Archive& archive) override;

 protected:
  struct Message {
    std::string payload;
    std::optional<std::string> key;
    /// The row's start and its place among the rows of that start, which are the same in every run over this input.
    Time start = 0;
    std::uint64_t tie = 0;
    /// Counts the messages of this run.
    std::uint64_t number = 0;

    void persist(Archive& archive) { archive(payload, key, start, tie); }
  };
  using KeyOf = std::function<std::optional<std::string>(const Batch&, std::size_t)>;

  /// `keyOf` may be unset.
  MessageSink(std::unique_ptr<Encoder> encoder, DeliveryOptions options, Notify notify, KeyOf keyOf = {})
      : encoder_(std::move(encoder)), options_(options), notify_(std::move(notify)), keyOf_(std::move(keyOf)) {}

  /// Starts to deliver, without blocking. The message stays where it is until `delivered` or `giveUp`, one of which
  /// must follow unless `stop` comes first.
  virtual void send(const Message& message) = 0;
  /// Ends all delivery. It may be called twice, and the destructor must call it.
  virtual void stop() = 0;

  // Any thread.

  void delivered(const Message& message);
  void giveUp(const Message& message, const std::string& cause);
  /// Says why nothing gets through for now.
  void noteProblem(const std::string& problem);
  /// Says that the receiver can be reached again. A delivery says so too.
  void noteRecovery();
  /// Starts `drainTimeout` anew, for a sink that has held its messages back on purpose.
  void noteProgress();
  /// Nothing will ever get through, so the run fails.
  void fail(const std::string& cause);

 private:
  // These need the lock.
  bool hasGivenUp() const;
  void throwIfDead() const;
  void countGivenUp(const std::string& cause);
  const Message& admit(Message message);

  /// Waits until fewer than `count` rows are on their way, or until it has given up.
  void waitForFewerThan(std::size_t count);
  void save(Archive& archive);
  void load(Archive& archive);

  std::unique_ptr<Encoder> encoder_;
  DeliveryOptions options_;
  Notify notify_;
  KeyOf keyOf_;
  std::deque<Message> written_;
  Time lastStart_ = kInfinity;
  std::uint64_t ties_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, Message> onTheirWay_;
  std::uint64_t admitted_ = 0;
  Time lastProgress_ = 0;
  bool interrupted_ = false;
  bool suspended_ = false;
  bool failing_ = false;
  bool dead_ = false;
  std::uint64_t resumed_ = 0;
  /// In this run, and in those that it continues.
  std::uint64_t givenUp_ = 0;
  std::uint64_t givenUpEarlier_ = 0;
  /// Those that were still on their way at the end.
  std::uint64_t left_ = 0;
  std::string problem_;
};

}  // namespace nostos
