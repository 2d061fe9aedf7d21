#include "connectors/kit/threaded_sink.h"

#include <poll.h>

#include "connectors/kit/descriptor.h"
#include "nostos/error.h"

namespace nostos {

void ThreadedSink::start(std::function<void()> deliverAll) {
  thread_ = std::thread([this, deliverAll = std::move(deliverAll)] {
    const PipeSignalBlock quiet;
    try {
      deliverAll();
    } catch (const std::exception& error) {
      fail(error.what());
    }
  });
}

void ThreadedSink::send(const Message& message) {
  const std::scoped_lock lock(queueMutex_);
  if (queue_.empty()) wake();
  queue_.push_back(&message);
}

void ThreadedSink::stop() {
  stopping_.trigger();
  if (thread_.joinable()) thread_.join();
}

bool ThreadedSink::receive(Messages& messages, Duration timeout) {
  if (stopping_.waitFor(bell_.descriptor(), POLLIN, timeout) == Interruption::Outcome::Interrupted) return false;
  bell_.silence();
  const std::scoped_lock lock(queueMutex_);
  messages = std::exchange(queue_, {});
  return true;
}

}  // namespace nostos
