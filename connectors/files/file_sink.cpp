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

#include "connectors/files/file_sink.h"
#include "connectors/kit/descriptor.h"
#include "connectors/kit/pending_bytes.h"

namespace nostos {
namespace {

/// Keeps the lines of the sinks that share standard output whole.
std::mutex standardOutputMutex;
constexpr std::size_t kTailBytes = 64;

class FileSink final : public Sink {
 public:
  FileSink(const std::string& path, bool append, std::vector<std::unique_ptr<Encoder>> encoders, Notify notify,
           Compression compression)
      : isStandard_(path == "-"),
        name_(isStandard_ ? "standard output" : path),
        encoders_(std::move(encoders)),
        notify_(std::move(notify)),
        compressor_(makeCompressor(compression)) {
    if (tryOpen()) takeFile(append);
  }

  void write(const Input& input) override {
    begin();
    followTruncation();
    for (const RowRun& run : input.runs)
      pending_.addRows(*encoders_[run.port], input.batch(run.port), run.begin, run.end);
  }

  bool tryFlush() override {
    begin();
    if (pending_.bytes().empty()) return true;
    // A pipe that reports room takes this much whole and at once.
    if (!file_ || (mayWait_ && (compressor_ || pending_.bytes().size() > PIPE_BUF))) return false;
    std::unique_lock lock(standardOutputMutex, std::defer_lock);
    if ((isStandard_ && !lock.try_lock()) || (mayWait_ && !hasRoom())) return false;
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
    endFrame();
    if (ownsFile()) {
      // It stays open for the checkpoints to come, whatever becomes of its name.
      flock(file_.number(), LOCK_UN);
      closed_ = true;
    } else {
      file_ = Descriptor();
    }
  }
  void interrupt() override { interruption_.trigger(); }
  std::string lane() const override { return isStandard_ ? name_ : std::string(); }
  std::uint64_t undelivered() const override { return undelivered_; }
  void persist(Archive& archive) override {
    const bool saves = !archive.loading() && ownsFile();
    if (!archive.loading()) endFrame();
    // Release 0.1 wrote plain text under any name, and such a file goes on as it began.
    bool compresses = compressor_ && archive.format() > 1;
    if (archive.format() > 1) archive(compresses);
    if (!compresses) compressor_.reset();
    if (saves) makeDurable();
    if (saves && begun_ && !closed_) followRotation();
    archive(length_);
    std::uint64_t inode = ownsFile() ? status().st_ino : 0;
    if (archive.format() > 1) archive(inode, tail_);
    if (archive.loading() && ownsFile()) recognizeFile(inode);
    for (const std::unique_ptr<Encoder>& encoder : encoders_) archive(*encoder);
  }

 private:
  bool ownsFile() const { return isRegular_ && !isStandard_; }

  struct stat status() const {
    struct stat found{};
    if (fstat(file_.number(), &found) != 0) failWithErrno("write", name_);
    return found;
  }

  void takeFile(bool keepsContent) {
    const mode_t mode = status().st_mode;
    isRegular_ = S_ISREG(mode);
    mayWait_ = S_ISFIFO(mode) || S_ISSOCK(mode) || isatty(file_.number()) != 0;
    if (!ownsFile()) return;
    if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw IoError("cannot write " + name_ + ": another sink is writing it");
    }
    length_ = keepsContent ? status().st_size : 0;
    tail_.clear();
  }

  /// Goes on under the file's name if the file has lost it, or in the same file if it was emptied.
  void followRotation() {
    struct stat named{};
    const struct stat own = status();
    if (own.st_size < length_) tail_.clear();
    if (own.st_size == 0 && length_ > 0) begun_ = false;
    length_ = own.st_size;
    if (stat(name_.c_str(), &named) == 0 && named.st_ino == own.st_ino) return;
    notify_("rotation", name_ + " was renamed or removed; later rows go to a new file of that name");
    while (!tryOpen() && interruption_.sleep(20 * kMillisecond)) {
    }
    takeFile(true);
    begun_ = false;
    durableLength_.reset();
  }

  /// The checkpoint's length holds for the file that it was writing, or a copy. After a rotation the name is another's.
  void recognizeFile(std::uint64_t savedInode) {
    const struct stat now = status();
    std::string tail(tail_.size(), '\0');
    const Descriptor reader(::open(name_.c_str(), O_RDONLY | O_CLOEXEC));
    const bool fits =
        now.st_size >= length_ &&
        (tail.empty() ||
         (pread(reader.number(), tail.data(), tail.size(), length_ - std::ssize(tail)) > 0 && tail == tail_));
    if (fits) return;
    if (now.st_size > 0 && now.st_ino == savedInode) {
      throw IoError(name_ +
                    (now.st_size < length_ ? " is shorter than when its length was saved"
                                           : " has changed since its length was saved") +
                    "; move it away, and a new file gets the rows from the checkpoint on");
    }
    notify_("rotation",
            name_ + " is not the file that the checkpoint was writing; it gets the rows from the checkpoint on");
    length_ = now.st_size;
    tail_.clear();
  }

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
    if (ownsFile() && ftruncate(file_.number(), std::min(length_, status().st_size)) != 0)
      failWithErrno("write", name_);
    if (length_ > 0) return;
    pending_.addHeader(encoders_[0]->header());
    if (compressor_) compressor_->beginFrame();
  }

  /// Log rotation may have copied and emptied the file.
  void followTruncation() {
    if (!ownsFile() || compressor_ || length_ == 0 || !pending_.bytes().empty() || status().st_size > 0) return;
    length_ = 0;
    tail_.clear();
    pending_.addHeader(encoders_[0]->header());
  }

  /// A checkpoint must not name a length, or a file, that a power cut could take back.
  void makeDurable() {
    if (durableLength_ == length_) return;
    if (fdatasync(file_.number()) != 0) failWithErrno("write", name_);
    if (!durableLength_) syncFolderOf(name_);
    durableLength_ = length_;
  }

  bool hasRoom() const {
    pollfd watched{file_.number(), POLLOUT, 0};
    return poll(&watched, 1, 0) > 0;
  }

  /// A compressed file is whole after each frame, and a run that resumes begins another.
  void endFrame() {
    if (compressor_ && compressor_->inFrame()) send(true);
  }

  void send(bool endsFrame = false) {
    const std::string_view bytes = compressor_ ? compressor_->compress(pending_.bytes(), endsFrame) : pending_.bytes();
    std::optional<PipeSignalBlock> quiet;
    if (mayWait_) quiet.emplace();
    std::size_t sent = 0;
    int error = 0;
    while (file_ && sent < bytes.size() && error == 0) {
      if (mayWait_ && !hasRoom() && interruption_.waitFor(file_.number(), POLLOUT) != Interruption::Outcome::Ready)
        break;
      const std::string_view piece = bytes.substr(sent, mayWait_ ? PIPE_BUF : bytes.size());
      const ssize_t count = ::write(file_.number(), piece.data(), piece.size());
      if (count >= 0) sent += count;
      if (count < 0 && errno != EINTR && errno != EAGAIN) error = errno;
    }
    length_ += static_cast<off_t>(sent);
    if (sent > 0) tail_ = bytes.substr(0, sent).substr(sent - std::min(sent, kTailBytes));
    if (sent < bytes.size()) undelivered_ += pending_.rowsAfter(compressor_ ? 0 : sent);
    pending_.clear();
    errno = error;
    if (error != 0) failWithErrno("write", name_);
  }

  bool isStandard_;
  std::string name_;
  std::vector<std::unique_ptr<Encoder>> encoders_;
  Notify notify_;
  std::unique_ptr<Compressor> compressor_;
  Descriptor file_;
  bool isRegular_ = false;
  /// Whether a reader sets the pace.
  bool mayWait_ = true;
  bool begun_ = false;
  bool closed_ = false;
  off_t length_ = 0;
  /// The last bytes before `length_`, by which a resumed run knows the file.
  std::string tail_;
  std::optional<off_t> durableLength_;
  PendingBytes pending_;
  Interruption interruption_;
  std::atomic<std::uint64_t> undelivered_ = 0;
};

}  // namespace

std::unique_ptr<Sink> openFileSink(const std::string& path, bool append, std::vector<std::unique_ptr<Encoder>> encoders,
                                   Notify notify, Compression compression) {
  return std::make_unique<FileSink>(path, append, std::move(encoders), std::move(notify), compression);
}

}  // namespace nostos
