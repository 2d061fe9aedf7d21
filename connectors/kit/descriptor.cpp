#include "connectors/kit/descriptor.h"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "nostos/error.h"

namespace nostos {
namespace {

sigset_t pipeSignal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGPIPE);
  return set;
}

}  // namespace

Bell::Bell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) failWithErrno("create", "an event descriptor");
}

void Bell::ring() const { eventfd_write(descriptor(), 1); }

void Bell::silence() const {
  eventfd_t rings = 0;
  eventfd_read(descriptor(), &rings);
}

void Interruption::trigger() {
  triggered_ = true;
  bell_.ring();
}

Interruption::Outcome Interruption::waitFor(int descriptor, short events, std::optional<Duration> timeout) const {
  std::vector<pollfd> watched{{descriptor, events, 0}};
  return waitFor(watched, timeout);
}

Interruption::Outcome Interruption::waitFor(std::vector<pollfd>& watched, std::optional<Duration> timeout) const {
  const Time deadline = timeout ? shifted(steadyNow(), *timeout) : kInfinity;
  while (true) {
    const Duration left = timeout ? std::max<Duration>(0, deadline - steadyNow()) : 0;
    const timespec span{left / kSecond, left % kSecond};
    watched.push_back({bell_.descriptor(), POLLIN, 0});
    const int ready = ppoll(watched.data(), watched.size(), timeout ? &span : nullptr, nullptr);
    watched.pop_back();
    if (triggered_) return Outcome::Interrupted;
    if (ready >= 0) return ready > 0 ? Outcome::Ready : Outcome::TimedOut;
    if (errno != EINTR) failWithErrno("wait for", "input or output");
  }
}

PipeSignalBlock::PipeSignalBlock() {
  const sigset_t set = pipeSignal();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &set, &before);
  wasBlocked_ = sigismember(&before, SIGPIPE) == 1;
}

PipeSignalBlock::~PipeSignalBlock() {
  if (wasBlocked_) return;
  const int error = errno;
  const sigset_t set = pipeSignal();
  const timespec atOnce{};
  sigtimedwait(&set, nullptr, &atOnce);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  errno = error;
}

bool isPipe(const std::string& path) {
  struct stat status{};
  const bool exists = (path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) == 0;
  return exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool writeAll(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool writeAndSync(const Descriptor& file, std::string_view bytes) {
  return writeAll(file, bytes) && fsync(file.number()) == 0;
}

}  // namespace nostos
