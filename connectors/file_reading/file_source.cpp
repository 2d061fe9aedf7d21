// Files that are read from front to back: pipes, growing logs, replays, and what is compressed or in another encoding.
#include <poll.h>

#include <mutex>

#include "connectors/file_reading/file_position.h"
#include "connectors/file_reading/file_sources.h"
#include "connectors/kit/input_limits.h"
#include "connectors/sources/replay.h"
#include "connectors/sources/stream_cutter.h"
#include "nostos/options.h"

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
        notify_(settings.notify),
        emitted_(std::make_shared<FilePosition>(*file_)) {
    // Offsets count the content of a compressed file, so it is known by its size.
    if (file_->isCompressed()) emitted_->mark = {file_->size()};
    if (follows_) return;
    if (!file_->isCompressed()) setBytesTotal(file_->size());
    if (!settings.replayClock || !plan.input.source.startColumn) return;
    pacer_.emplace(settings.replayClock, *this, interruption_);
    if (file_->size() == 0) return;
    const Sample head = file_->sample(std::size_t{64} << 10, plan.encoding);
    pacer_->offerBeginning(head.text(), head.isAll);
  }

  void read(Feed& feed) override {
    for (std::shared_ptr<FilePosition> position = emitted_;;) {
      StreamCutter cutter(*this, feed, {position, &position->origin}, pacer_ ? &*pacer_ : nullptr);
      if (!readToEnd(cutter, feed, *position)) return;
      cutter.finish();
      if (!follows_) return feed.end();
      std::unique_lock lock(mutex_);
      file_ = std::make_shared<InputFile>(file_->name(), true);
      lock.unlock();
      position = std::make_shared<FilePosition>(*file_);
      submitStep(feed, [this, position](Output&) { emitted_ = position; });
    }
  }

  void interrupt() override { interruption_.trigger(); }

  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    const std::scoped_lock lock(mutex_);
    if (!emitted_->persistIn(archive, *file_, follows_, !plan().encoding.empty()))
      notify_("rotation", file_->name() + " was rotated since the checkpoint, so it is read from its beginning");
    if (archive.loading() && pacer_ && latest() != kBeginning) pacer_->resumeAt(latest());
  }
  std::uint64_t unreadBytes() const override { return emitted_->bytesAfter(*file_); }

 private:
  /// False if reading must stop.
  bool readToEnd(StreamCutter& cutter, Feed& feed, FilePosition& position) {
    FileMark mark;
    for (bool replaced = false; !interruption_.triggered();) {
      if (!file_->isRegular() && !file_->hasReadAhead() && !waitFor(file_->descriptor(), kInfinity, feed)) continue;
      const std::span<char> space = cutter.space();
      const std::optional<std::size_t> count = file_->read(space);
      // Looking after the read shows whether those bytes still follow the earlier ones.
      if (follows_ && mark.end > 0 && !mark.isIn(*file_)) {
        notify_("rotation", file_->name() + " was truncated, so it is read from its beginning");
        return true;
      }
      if (count > 0U && file_->isRegular() && !file_->isCompressed()) {
        mark.extend({space.data(), *count});
        const std::scoped_lock lock(mutex_);
        if (mark.end >= position.mark.end) position.mark = mark;
      }
      if (count > 0U && !cutter.commit(*count)) return false;
      if (count != 0U) continue;
      if (!follows_ || replaced) return true;
      // What was written just before the rotation is read once more first.
      replaced = wasReplaced();
      if (!replaced) waitFor(-1, kFollowRound, feed);
    }
    return false;
  }

  bool waitFor(int descriptor, Duration timeout, Feed& feed) {
    std::vector<pollfd> watched{{descriptor, POLLIN, 0}};
    return awaitInput(feed, interruption_, watched, timeout) == Interruption::Outcome::Ready;
  }

  /// A new file counts once it has been written to, as until then the writer may still be using the old one.
  bool wasReplaced() const {
    struct stat status{};
    return stat(file_->name().c_str(), &status) == 0 && status.st_ino != file_->inode() && status.st_size > 0;
  }

  /// Guards `file_` and the marks, which the reading thread changes and a checkpoint saves.
  std::mutex mutex_;
  std::shared_ptr<InputFile> file_;
  bool follows_;
  Interruption interruption_;
  std::optional<Pacer> pacer_;
  Notify notify_;
  std::shared_ptr<FilePosition> emitted_;
};

}  // namespace

std::unique_ptr<Source> makeSequentialSource(std::shared_ptr<InputFile> file, bool follows, const SourcePlan& plan,
                                             const SourceSettings& settings) {
  return std::make_unique<SequentialSource>(std::move(file), follows, plan, settings);
}

}  // namespace nostos
