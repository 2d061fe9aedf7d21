// A table that follows the edits of its file. It has no time of its own, and so keeps just ahead of the streams that
// look rows up in it. It looks at the file before each step, so a row that is sent after an edit sees that edit.
#include <fmt/format.h>

#include "connectors/file_reading/file_blocks.h"
#include "connectors/file_reading/file_sources.h"
#include "operators/combining/table_versions.h"

namespace nostos {
namespace {

/// The longest that a row waits for the table.
constexpr Duration kReloadRound = 5 * kMillisecond;
/// An edit counts once the file has stayed the same for this long.
constexpr Duration kSettling = 100 * kMillisecond;

/// All zero for a file that is missing.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  Time changed = 0;

  static FileStamp of(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return {};
    return {status.st_ino, status.st_size, status.st_ctim.tv_sec * kSecond + status.st_ctim.tv_nsec};
  }
  bool operator==(const FileStamp&) const = default;
};

class ReloadingSource final : public RecordSource {
 public:
  ReloadingSource(std::string path, const SourcePlan& plan, const SourceSettings& settings)
      : RecordSource(plan, settings), path_(std::move(path)), notify_(settings.notify) {}

  void read(Feed& feed) override {
    FileStamp seen = emitted_;
    if (versions_ == 0) submitVersion(feed, seen = FileStamp::of(path_), load());
    Time followed = kBeginning;
    do {
      const Time others = feed.mergedTime();
      if (const FileStamp stamp = FileStamp::of(path_); stamp != seen && reload(feed, stamp)) seen = stamp;
      if (others == kInfinity) return feed.end();
      if (std::exchange(followed, others) != others)
        submitStep(feed, [this, others](Output&) { heartbeat_ = std::max(heartbeat_, others + 1); });
    } while (interruption_.sleep(kReloadRound));
  }

  void interrupt() override { interruption_.trigger(); }
  bool accompaniesOthers() const override { return true; }
  Time heartbeat() const override { return heartbeat_; }

  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    archive(emitted_, versions_, heartbeat_);
  }

 private:
  using Blocks = std::shared_ptr<std::deque<FileBlocks::Block>>;

  /// Throws IoError or DataError.
  Blocks load() {
    FileBlocks file(*this, std::make_shared<InputFile>(path_), {});
    while (file.read(std::size_t{256} << 10)) {
    }
    file.finish();
    for (const FileBlocks::Block& block : file.blocks) {
      if (block.decoded.stopped()) throw malformedError(path_, block.decoded.malformed.back());
    }
    return std::make_shared<std::deque<FileBlocks::Block>>(std::move(file.blocks));
  }

  /// False if the file is still changing.
  bool reload(Feed& feed, const FileStamp& stamp) {
    if (!interruption_.sleep(kSettling) || FileStamp::of(path_) != stamp) return false;
    try {
      if (stamp.inode != 0 && stamp.size == 0) throw DataError(path_ + " is empty");
      const Blocks blocks = load();
      if (FileStamp::of(path_) != stamp) return false;
      std::size_t rows = 0;
      for (const FileBlocks::Block& block : *blocks) rows += block.decoded.rows;
      submitVersion(feed, stamp, blocks);
      notify_("reloaded", fmt::format("reloaded {}, which has {} row{}", path_, rows, rows == 1 ? "" : "s"));
    } catch (const Error& error) {
      notify_("broken", fmt::format("keeps its old rows: {}", error.what()));
    }
    return true;
  }

  void submitVersion(Feed& feed, const FileStamp& stamp, const Blocks& blocks) {
    submitStep(feed, [this, stamp, blocks](Output& output) {
      VersionOutput version(output, heartbeat_);
      const ColumnPtr number = [&] {
        Column column(Type::Long);
        column.appendInteger(++versions_);
        return share(std::move(column));
      }();
      version.emit({.columns = {number}, .starts = number}, kVersionPort);
      for (FileBlocks::Block& block : *blocks) {
        countNullMarkers(block.decoded.nullMarkers);
        if (plan().input.source.hasFileColumn) addFileColumn(block.decoded, path_);
        deliverSettled(block.decoded, path_, version);
      }
      emitted_ = stamp;
      heartbeat_ = std::max(heartbeat_ + 1, kMinTime);
    });
  }

  std::string path_;
  Notify notify_;
  Interruption interruption_;
  FileStamp emitted_;
  std::int64_t versions_ = 0;
  /// Where the next version will start.
  Time heartbeat_ = kBeginning;
};

}  // namespace

std::unique_ptr<Source> makeReloadingSource(const std::string& path, const SourcePlan& plan,
                                            const SourceSettings& settings) {
  return std::make_unique<ReloadingSource>(path, plan, settings);
}

}  // namespace nostos
