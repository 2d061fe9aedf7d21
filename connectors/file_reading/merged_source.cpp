// Merges many files by time, then by name. A file is read only from when the merge reaches its first row, and is open
// only while a block of it is read, so their number is not limited by descriptors:
//
//   a.csv  10:00 11:00        the queue begins as (10:00, a) (10:30, b) (12:00, c). Only a is read, up to 10:30, and
//   b.csv  10:30              then waits as (11:00, a). c stays closed until a and b are done.
//   c.csv  12:00 13:00
//
// A followed file that has nothing new leaves the queue and holds no other back.
#include <sys/stat.h>

#include <map>
#include <queue>
#include <set>

#include "connectors/file_reading/file_sources.h"
#include "connectors/file_reading/merged_file.h"

namespace nostos {
namespace {

/// Up to this many stay open, so that a followed file can be read to its end after it has lost its name.
constexpr std::size_t kFilesKeptOpen = 64;
constexpr std::size_t kSmallestBlock = 4096;

class MergedSource final : public RecordSource {
 public:
  MergedSource(FileList list, const SourcePlan& plan, const SourceSettings& settings)
      : RecordSource(plan, settings),
        list_(std::move(list)),
        notify_(settings.notify),
        sender_(*this, settings, interruption_) {
    std::uint64_t size = 0;
    for (const std::string& name : list_.names()) size += sizeOfFile(name);
    if (!plan.follows) setBytesTotal(size);
  }

  void read(Feed& feed) override {
    for (const auto& [number, progress] : passed_) files_.try_emplace(number, *this, progress);
    if (!files_.empty()) nextNumber_ = files_.rbegin()->first + 1;
    for (look(); merge(feed) && submit(feed); look()) {
      if (!plan().follows) return feed.end();
      std::vector<pollfd> none;
      while (queue_.empty() && steadyNow() < nextLook_) {
        if (awaitInput(feed, interruption_, none, nextLook_ - steadyNow()) == Interruption::Outcome::Interrupted)
          return;
      }
      list_.refresh();
    }
  }

  void interrupt() override { interruption_.trigger(); }

  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    archive(passed_);
    if (!archive.loading() || plan().follows) return;
    for (auto& [number, progress] : passed_) {
      if (!std::ranges::binary_search(list_.names(), progress.name)) continue;
      if (const InputFile file(progress.name); !progress.recognize(file)) file.failAsReplaced();
    }
  }

  std::uint64_t unreadBytes() const override {
    std::map<std::string_view, std::uint64_t> read;
    for (const auto& [number, progress] : passed_) read[progress.name] = progress.finishedAt;
    std::uint64_t unread = 0;
    for (const std::string& name : list_.names()) unread += std::max(sizeOfFile(name), read[name]) - read[name];
    return unread;
  }

 private:
  struct Entry {
    Entry(RecordSource& source, FileProgress progress) : file(source, std::move(progress)) {}

    MergedFile file;
    bool isQueued = false;
    bool isGone = false;
    /// When it was last looked at.
    off_t size = -1;
    timespec modified{};
  };
  /// A file's next place and its number, which goes by name among the files that were there at the start.
  using Head = std::pair<Time, std::uint64_t>;

  /// Finds new files, and those that have grown, been renamed, emptied or removed.
  void look() {
    const Time began = steadyNow();
    std::map<std::uint64_t, std::uint64_t> byInode;
    std::map<std::string, std::uint64_t> byName;
    std::set<std::uint64_t> unseen;
    for (const auto& [number, entry] : files_) {
      if (entry.isGone) continue;
      if (plan().follows) byInode[entry.file.progress.inode] = number;
      byName[entry.file.progress.name] = number;
      unseen.insert(number);
    }
    std::vector<std::uint64_t> changed;
    std::vector<std::pair<const std::string*, struct stat>> strangers;
    for (const std::string& name : list_.names()) {
      struct stat status{};
      if (stat(name.c_str(), &status) != 0 && !plan().follows) failWithErrno("open", name);
      if (status.st_size == 0) continue;
      const auto known = byInode.find(status.st_ino);
      // A second name of the same file is not read again.
      if (known != byInode.end() && !unseen.contains(known->second)) continue;
      if (known != byInode.end() && isStill(known->second, name, status, changed)) {
        unseen.erase(known->second);
      } else {
        strangers.emplace_back(&name, status);
      }
    }
    for (const auto& [name, status] : strangers) {
      const auto known = byName.find(*name);
      const bool isCopy =
          known != byName.end() && unseen.contains(known->second) && !files_.at(known->second).file.isOpen();
      if (isCopy && isStill(known->second, *name, status, changed)) {
        unseen.erase(known->second);
        continue;
      }
      if (known != byName.end() && unseen.contains(known->second))
        notify_("rotation", *name + " was rotated, so it is read from its beginning");
      files_.try_emplace(nextNumber_, *this, FileProgress{*name});
      if (!isStill(nextNumber_, *name, status, changed)) unseen.insert(nextNumber_);
      ++nextNumber_;
    }
    for (const std::uint64_t number : unseen) drop(number);
    for (const std::uint64_t number : changed) wake(number);
    nextLook_ = steadyNow() + std::max(100 * kMillisecond, std::min(10 * (steadyNow() - began), 2 * kSecond));
  }

  /// Whether the file of that name is the one that the entry has been reading.
  bool isStill(std::uint64_t number, const std::string& name, const struct stat& status,
               std::vector<std::uint64_t>& changed) try {
    Entry& entry = files_.at(number);
    FileProgress& progress = entry.file.progress;
    if (name == progress.name && status.st_size == entry.size && status.st_mtim.tv_sec == entry.modified.tv_sec &&
        status.st_mtim.tv_nsec == entry.modified.tv_nsec)
      return true;
    const InputFile file(name);
    if (file.size() < entry.file.bytesTaken() || !progress.recognize(file)) return false;
    entry.size = status.st_size;
    entry.modified = status.st_mtim;
    touched_.insert(number);
    if (file.size() != progress.finishedAt) changed.push_back(number);
    return true;
  } catch (const IoError&) {
    // A followed file may go at any moment.
    if (plan().follows && sizeOfFile(name) == 0) return false;
    throw;
  }

  /// What a file that has lost its name still holds is read, if it is open and was not emptied.
  void drop(std::uint64_t number) {
    Entry& entry = files_.at(number);
    struct stat status{};
    const bool wasEmptied =
        stat(entry.file.progress.name.c_str(), &status) == 0 && status.st_ino == entry.file.progress.inode;
    entry.isGone = true;
    entry.file.noteGone(wasEmptied);
    wake(number);
  }

  void wake(std::uint64_t number) {
    Entry& entry = files_.at(number);
    if (entry.isQueued) return;
    const bool wasOpen = entry.file.isOpen();
    enqueue(number, entry, kSmallestBlock);
    // Of many files only the time at which each begins is kept.
    const auto found = files_.find(number);
    if (found != files_.end() && !wasOpen && files_.size() > kFilesKeptOpen && found->second.isQueued)
      found->second.file.close();
  }

  void enqueue(std::uint64_t number, Entry& entry, std::size_t bytes) {
    const std::optional<Time> place = entry.file.nextPlace(bytes);
    entry.isQueued = place.has_value();
    if (place) queue_.emplace(*place, number);
    if (files_.size() > kFilesKeptOpen) entry.file.release();
    if (place) return;
    touched_.insert(number);
    reading_.erase(number);
    if (!plan().follows) entry.file.close();
    if (entry.isGone) files_.erase(number);
  }

  /// The files that are being read share a budget.
  std::size_t blockBytes() const {
    return std::clamp((std::size_t{32} << 20) / (reading_.size() + 1), kSmallestBlock, std::size_t{256} << 10);
  }

  /// Until the queue is empty, or it is time for a look. False once the run has stopped.
  bool merge(Feed& feed) {
    while (!queue_.empty()) {
      const auto [place, number] = queue_.top();
      if (place > sender_.dueUntil() || sender_.room() == 0) {
        if (!submit(feed) || !sender_.waitUntilDue(place, feed)) return false;
        if (plan().follows && steadyNow() >= nextLook_) return true;
      }
      queue_.pop();
      Entry& entry = files_.at(number);
      Time limit = sender_.dueUntil();
      if (!queue_.empty()) limit = std::min(limit, shifted(queue_.top().first, queue_.top().second < number ? -1 : 0));
      reading_.insert(number);
      touched_.insert(number);
      if (entry.file.nextPlace(blockBytes())) entry.file.take(limit, sender_);
      enqueue(number, entry, blockBytes());
    }
    return true;
  }

  bool submit(Feed& feed) {
    if (touched_.empty()) return !feed.stopped();
    std::vector<std::pair<std::uint64_t, std::optional<FileProgress>>> moves;
    for (const std::uint64_t number : std::exchange(touched_, {})) {
      const auto found = files_.find(number);
      moves.emplace_back(number, found != files_.end() ? std::optional(found->second.file.progress) : std::nullopt);
    }
    return sender_.submit(feed, [this, moves = std::move(moves)] {
      for (const auto& [number, progress] : moves) {
        if (progress) {
          passed_[number] = *progress;
        } else {
          passed_.erase(number);
        }
      }
    });
  }

  FileList list_;
  Notify notify_;
  Interruption interruption_;
  RowSender sender_;
  std::map<std::uint64_t, Entry> files_;
  std::uint64_t nextNumber_ = 0;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> queue_;
  std::set<std::uint64_t> reading_;
  /// Those whose progress has changed since the last chunk.
  std::set<std::uint64_t> touched_;
  Time nextLook_ = 0;
  /// As of the chunks that have gone down the plan.
  std::map<std::uint64_t, FileProgress> passed_;
};

}  // namespace

std::unique_ptr<Source> makeMergedSource(FileList list, const SourcePlan& plan, const SourceSettings& settings) {
  return std::make_unique<MergedSource>(std::move(list), plan, settings);
}

}  // namespace nostos
