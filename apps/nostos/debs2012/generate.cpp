#include "apps/nostos/debs2012/generate.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "apps/nostos/debs2012/machine.h"
#include "nostos/tcp.h"

namespace nostos::debs2012 {
namespace {

class Destination {
 public:
  explicit Destination(const GenerateOptions& options)
      : name_(options.output == "-" ? "standard output" : options.output) {
    if (options.connect == 0 && options.listen == 0) {
      descriptor_ = Descriptor(options.output == "-" ? dup(STDOUT_FILENO) : creat(name_.c_str(), 0666));
      if (!descriptor_) failWithErrno("write", name_);
      return;
    }
    const TcpAddress address{options.host, options.connect != 0 ? options.connect : options.listen};
    name_ = address.toString();
    if (options.connect != 0) descriptor_ = connectTo(address, 5 * kSecond);
    for (const Descriptor listener = descriptor_ ? Descriptor() : listenOn(address); !descriptor_;) {
      never_.waitFor(listener.number(), POLLIN);
      descriptor_ = acceptFrom(listener);
    }
  }

  void send(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_.number(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno == EAGAIN || errno == EINTR) {
        never_.waitFor(descriptor_.number(), POLLOUT);
      } else {
        failWithErrno("write", name_);
      }
    }
  }

 private:
  std::string name_;
  Descriptor descriptor_;
  Interruption never_;
};

}  // namespace

void send(const std::string& bytes, const GenerateOptions& options) { Destination(options).send(bytes); }

void generate(const GenerateOptions& options) {
  constexpr std::size_t kBlockBytes = std::size_t{256} << 10;
  const Destination destination(options);
  const auto append = options.format == "text" ? &Reading::appendText : &Reading::appendProtobuf;
  // The pace is by count, so that the feed does not stop for the gaps in the recording.
  const double pause = options.speed > 0 ? kSecond / (kReadingsPerSecond * options.speed) : 0;
  Machine machine(options.seed);
  std::string block;
  const auto began = std::chrono::steady_clock::now();
  for (std::uint64_t row = 1; row <= options.rows; ++row) {
    (machine.next().*append)(block);
    const auto nextDue = began + std::chrono::nanoseconds(static_cast<Duration>(static_cast<double>(row) * pause));
    const bool waits = pause > 0 && row < options.rows && nextDue > std::chrono::steady_clock::now();
    if (waits || block.size() >= kBlockBytes || row == options.rows) {
      destination.send(block);
      block.clear();
    }
    if (waits) std::this_thread::sleep_until(nextDue);
  }
}

}  // namespace nostos::debs2012
