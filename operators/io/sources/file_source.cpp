// Files that are read from front to back: pipes, growing logs, replays, and text in another encoding.
#include <poll.h>

#include "operators/io/input_limits.h"
#include "operators/io/options.h"
#include "operators/io/sources/input_file.h"
#include "operators/io/sources/replay.h"
#include "operators/io/sources/source_transports.h"
#include "operators/io/sources/stream_cutter.h"

namespace nostos {
namespace {

/// How often a followed file is looked at. Polling also works on network file systems, where notifications do not.
constexpr Duration kFollowRound = 20 * kMillisecond;

class SequentialSource final : public RecordSource {
 public:
  SequentialSource(std::shared_ptr<InputFile> file, bool follows, const SourcePlan& plan,
                   const SourceSettings& settings)
      : RecordSource(plan, settings),
        file_(std::move(file)),
        follows_(follows && file_->isRegular()),
        emitted_(std::make_shared<RecordOrigin>(RecordOrigin{file_->name()})),
        emittedInode_(file_->isRegular() ? file_->inode() : 0) {
    if (follows_) return;
    setBytesTotal(file_->size());
    if (!settings.replayClock || !plan.input.source.startColumn) return;
    pacer_.emplace(settings.replayClock, *this, interruption_);
    if (file_->size() == 0) return;
    const Sample head = file_->sample(std::size_t{64} << 10, plan.encoding);
    pacer_->offerBeginning(head.text(), head.isAll);
  }

  void read(Feed& feed) override {
    for (std::shared_ptr<RecordOrigin> origin = emitted_;;) {
      StreamCutter cutter(*this, feed, origin, pacer_ ? &*pacer_ : nullptr);
      if (!readToEnd(cutter, feed)) return;
      cutter.finish();
      if (!follows_) return feed.end();
      file_ = std::make_shared<InputFile>(file_->name());
      origin = std::make_shared<RecordOrigin>(RecordOrigin{file_->name()});
      submitStep(feed, [this, origin, inode = file_->inode()](Output&) {
        emitted_ = origin;
        emittedInode_ = inode;
      });
    }
  }

  void interrupt() override { interruption_.trigger(); }

  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    std::uint64_t inode = emittedInode_;
    archive(emitted_->offset, emitted_->lines, inode);
    if (!follows_ && file_->isRegular()) file_->persistIdentity(archive, emitted_->offset);
    if (archive.loading() && pacer_ && latest() != kBeginning) pacer_->resumeAt(latest());
    // A pipe does not bring its old bytes again, and neither does the file that has replaced a log.
    if (archive.loading() && (emittedInode_ == 0 || (follows_ && inode != emittedInode_))) *emitted_ = {emitted_->name};
  }

 private:
  /// False if reading must stop.
  bool readToEnd(StreamCutter& cutter, Feed& feed) {
    for (bool replaced = false; !interruption_.triggered();) {
      if (!file_->isRegular() && !file_->hasReadAhead() && !waitFor(file_->descriptor(), patience(), feed)) continue;
      const std::optional<std::size_t> count = file_->read(cutter.space());
      if (count > 0U && !cutter.commit(*count)) return false;
      if (count != 0U) continue;
      if (!follows_ || replaced) return true;
      if (wasTruncated()) return true;
      // What was written just before the rotation is read once more first.
      replaced = wasReplaced();
      if (!replaced) waitFor(-1, std::min(kFollowRound, patience().value_or(kFollowRound)), feed);
    }
    return false;
  }

  bool waitFor(int descriptor, std::optional<Duration> timeout, Feed& feed) {
    const Interruption::Outcome outcome = interruption_.waitFor(descriptor, POLLIN, timeout);
    if (outcome == Interruption::Outcome::TimedOut) noteSilence(feed, *timeout);
    return outcome == Interruption::Outcome::Ready;
  }

  /// A new file counts once it has been written to, as until then the writer may still be using the old one.
  bool wasReplaced() const {
    struct stat status{};
    return stat(file_->name().c_str(), &status) == 0 && status.st_ino != file_->inode() && status.st_size > 0;
  }

  bool wasTruncated() const {
    struct stat status{};
    return fstat(file_->descriptor(), &status) == 0 && static_cast<std::uint64_t>(status.st_size) < file_->bytesRead();
  }

  std::shared_ptr<InputFile> file_;
  bool follows_;
  Interruption interruption_;
  std::optional<Pacer> pacer_;
  std::shared_ptr<RecordOrigin> emitted_;
  std::uint64_t emittedInode_;
};

}  // namespace

SourceTransport bindFileSource(Options& options) {
  const std::string path = options.get("filename").asString();
  const bool follows = options.flag("follow", false);
  if (follows && path == "-") options.get("follow").fail("standard input has no name to follow");
  // What was read from a pipe to infer a schema cannot be read again, so the run takes over the open pipe.
  auto sampledPipe = std::make_shared<std::shared_ptr<InputFile>>();
  const auto sample = [=](const std::string& encoding) {
    auto file = std::make_shared<InputFile>(path);
    if (file->size() == 0) *sampledPipe = file;
    return file->sample(kSampleBytes, encoding);
  };
  const auto open = [=](const SourcePlan& plan, const SourceSettings& settings) -> std::unique_ptr<Source> {
    std::shared_ptr<InputFile> file = *sampledPipe ? std::move(*sampledPipe) : std::make_shared<InputFile>(path);
    const bool isPaced = settings.replayClock && plan.input.source.startColumn;
    if (file->size() > 0 && !follows && !isPaced && plan.encoding.empty() && !file->hasReadAhead()) {
      return makeRangeSource(file, plan, settings);
    }
    return std::make_unique<SequentialSource>(file, follows, plan, settings);
  };
  return {
      .isLive = follows || InputFile::isPipe(path), .isNetwork = false, .path = path, .sample = sample, .open = open};
}

}  // namespace nostos
