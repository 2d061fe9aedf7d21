// Files, pipes and standard output.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <filesystem>
#include <mutex>

#include "operators/io/sinks/pending_bytes.h"
#include "operators/io/sinks/sink_transports.h"
#include "operators/io/transports/descriptor.h"

namespace nostos {
namespace {

/// Keeps the lines of the sinks that share standard output whole.
std::mutex standardOutputMutex;

class FileSink final : public Sink {
 public:
  FileSink(const std::string& path, bool append, std::vector<std::unique_ptr<Encoder>> encoders)
      : isStandard_(path == "-"), name_(isStandard_ ? "standard output" : path), encoders_(std::move(encoders)) {
    if (!tryOpen()) return;
    struct stat status{};
    if (fstat(file_.number(), &status) != 0) failWithErrno("open", name_);
    isRegular_ = S_ISREG(status.st_mode);
    if (!ownsFile()) return;
    if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw IoError("cannot write " + name_ + ": another sink is writing it");
    }
    if (append) length_ = status.st_size;
  }

  void write(const Input& input) override {
    begin();
    for (const RowRun& run : input.runs)
      pending_.addRows(*encoders_[run.port], input.batch(run.port), run.begin, run.end);
  }

  bool tryFlush() override {
    begin();
    if (pending_.bytes().empty()) return true;
    // A pipe that reports room takes this much whole and at once.
    if (!file_ || (!isRegular_ && pending_.bytes().size() > PIPE_BUF)) return false;
    std::unique_lock lock(standardOutputMutex, std::defer_lock);
    if ((isStandard_ && !lock.try_lock()) || (!isRegular_ && !hasRoom())) return false;
    send();
    return true;
  }

  void flush() override {
    begin();
    std::unique_lock lock(standardOutputMutex, std::defer_lock);
    if (isStandard_) lock.lock();
    while (!file_ && !tryOpen() && interruption_.sleep(20 * kMillisecond)) {
    }
    send();
  }

  void close() override {
    flush();
    file_ = Descriptor();
  }
  void interrupt() override { interruption_.trigger(); }
  std::string lane() const override { return isStandard_ ? name_ : std::string(); }
  std::uint64_t undelivered() const override { return undelivered_; }
  void persist(Archive& archive) override {
    if (!archive.loading()) makeDurable();
    archive(length_);
    for (const std::unique_ptr<Encoder>& encoder : encoders_) archive(*encoder);
  }

 private:
  bool ownsFile() const { return isRegular_ && !isStandard_; }

  /// False for a named pipe that has no reader yet.
  bool tryOpen() {
    file_ =
        Descriptor(isStandard_ ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : ::open(name_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666));
    std::error_code ignored;
    if (!file_ && (errno != ENXIO || !std::filesystem::is_fifo(name_, ignored))) failWithErrno("write", name_);
    return static_cast<bool>(file_);
  }

  /// The file is cut only now, when it is known whether an earlier run is being continued.
  void begin() {
    if (std::exchange(begun_, true)) return;
    if (ownsFile()) {
      if (lseek(file_.number(), 0, SEEK_END) < length_)
        throw IoError(name_ + " is shorter than when its length was saved");
      if (ftruncate(file_.number(), length_) != 0) failWithErrno("write", name_);
    }
    if (length_ == 0) pending_.addHeader(encoders_[0]->header());
  }

  /// A checkpoint must not name a length that a power cut could take back. The sink may be closed already.
  void makeDurable() {
    if (!ownsFile() || std::exchange(durableLength_, length_) == length_) return;
    const Descriptor file(::open(name_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || fdatasync(file.number()) != 0) failWithErrno("write", name_);
  }

  bool hasRoom() const {
    pollfd watched{file_.number(), POLLOUT, 0};
    return poll(&watched, 1, 0) > 0;
  }

  void send() {
    const std::string_view bytes = pending_.bytes();
    std::optional<PipeSignalBlock> quiet;
    if (!isRegular_) quiet.emplace();
    std::size_t sent = 0;
    int error = 0;
    while (file_ && sent < bytes.size() && error == 0) {
      if (!isRegular_ && !hasRoom() && interruption_.waitFor(file_.number(), POLLOUT) != Interruption::Outcome::Ready)
        break;
      const std::string_view piece = bytes.substr(sent, isRegular_ ? bytes.size() : PIPE_BUF);
      const ssize_t count = ::write(file_.number(), piece.data(), piece.size());
      if (count >= 0) sent += count;
      if (count < 0 && errno != EINTR && errno != EAGAIN) error = errno;
    }
    length_ += static_cast<off_t>(sent);
    undelivered_ += pending_.rowsAfter(sent);
    pending_.clear();
    errno = error;
    if (error != 0) failWithErrno("write", name_);
  }

  bool isStandard_;
  std::string name_;
  std::vector<std::unique_ptr<Encoder>> encoders_;
  Descriptor file_;
  bool isRegular_ = false;
  bool begun_ = false;
  off_t length_ = 0;
  off_t durableLength_ = 0;
  PendingBytes pending_;
  Interruption interruption_;
  std::atomic<std::uint64_t> undelivered_ = 0;
};

}  // namespace

std::unique_ptr<Sink> openFileSink(const std::string& path, bool append,
                                   std::vector<std::unique_ptr<Encoder>> encoders) {
  return std::make_unique<FileSink>(path, append, std::move(encoders));
}

}  // namespace nostos
