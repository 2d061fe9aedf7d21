// A MessageSink that delivers from a thread of its own.
#pragma once

#include <thread>
#include <vector>

#include "nostos/message_sink.h"
#include "nostos/waiting.h"

namespace nostos {

class ThreadedSink : public MessageSink {
 protected:
  using MessageSink::MessageSink;
  using Messages = std::vector<const Message*>;

  /// The end of the constructor calls it, and the destructor `stop`.
  void start(std::function<void()> deliverAll);
  void send(const Message& message) override;
  void stop() final;

  /// Replaces `messages` with those that have come, after waiting for at most `timeout`. False once it has to stop.
  bool receive(Messages& messages, Duration timeout = kHour);
  /// Any thread: ends that wait.
  void wake() const { bell_.ring(); }
  const Interruption& stopping() const { return stopping_; }

 private:
  std::mutex queueMutex_;
  Messages queue_;
  Bell bell_;
  Interruption stopping_;
  std::thread thread_;
};

}  // namespace nostos
