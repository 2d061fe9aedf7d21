#include "plans/engine/recording.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "connectors/endpoints.h"
#include "connectors/kit/descriptor.h"
#include "plans/engine/sealed_bytes.h"

namespace nostos {
namespace {

constexpr std::string_view kRecordingMark = "NOSTOSRC";

/// Rows for one port, or without rows the source's time and counts.
struct Entry {
  std::uint64_t port = 0;
  Batch rows;
  Time heartbeat = kBeginning;
  Time latest = kBeginning;
  std::uint64_t accepted = 0;
  std::uint64_t late = 0;
  std::uint64_t malformed = 0;

  void persist(Archive& archive) { archive(port, rows, heartbeat, latest, accepted, late, malformed); }
};

std::string pathFor(const std::string& directory, const PlanNode& source) {
  std::string name;
  for (const char byte : source.source->name()) {
    name += absl::ascii_isalnum(byte) || byte == '_' ? std::string(1, byte)
                                                     : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return std::filesystem::path(directory) / (name + ".recording");
}

std::string columnsText(const PlanNode& source) {
  std::string text;
  for (const Field& field : source.outputs[0].schema)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", field.name, typeName(field.type));
  return text;
}

class FileRecorder final : public Recorder {
 public:
  FileRecorder(std::string path, std::string columns) : path_(std::move(path)) {
    if (std::filesystem::exists(path_))
      throw IoError(path_ + " already holds a recording; record into a new directory");
    file_.open(path_, std::ios::binary);
    write(columns);
  }

  void rows(const Batch& batch, std::size_t port) override {
    Entry entry{port, batch};
    if (!batch.empty()) write(entry);
  }
  void time(Time heartbeat, Time latest, const SourceCounts& counts) override {
    Entry entry{0, {}, heartbeat, latest, counts.rows, counts.late, counts.malformed};
    write(entry);
  }

 private:
  template <class Content>
  void write(Content& content) {
    const std::string frame = sealed(kRecordingMark, [&](Archive& archive) { archive(content); });
    const std::uint64_t size = frame.size();
    file_.write(reinterpret_cast<const char*>(&size), sizeof size) << frame << std::flush;
    if (!file_) failWithErrno("write", path_);
  }

  std::string path_;
  std::ofstream file_;
};

class Replay final : public Source {
 public:
  Replay(std::string path, const PlanNode& source, std::function<void(const std::string&)> warn)
      : path_(std::move(path)), ports_(source.outputs), warn_(std::move(warn)), file_(path_, std::ios::binary) {
    if (!file_) failWithErrno("read", path_);
    size_ = left_ = std::filesystem::file_size(path_);
    std::string columns;
    if (!next(columns)) throw DataError(path_ + " is not a recording");
    if (columns != columnsText(source)) {
      throw DataError(
          fmt::format("{} has the columns {}, but the plan declares {}", path_, columns, columnsText(source)));
    }
  }

  void read(Feed& feed) override {
    constexpr std::size_t kChunkBytes = 1U << 18U;
    for (bool more = true; more;) {
      auto chunk = std::make_unique<Entries>(*this);
      const std::uint64_t before = left_;
      for (Entry entry; before - left_ < kChunkBytes && (more = next(entry)); entry = {})
        chunk->entries.push_back(checked(entry));
      const bool ended = !chunk->entries.empty() && chunk->entries.back().heartbeat == kInfinity;
      if (feed.submit(std::move(chunk), Feed::Wait::ForTurn) != Feed::Result::Accepted) return;
      if (ended) return feed.end();
    }
    feed.halt();
  }

  SourceCounts counts() const override {
    const std::scoped_lock lock(mutex_);
    return {.rows = state_.accepted,
            .late = state_.late,
            .malformed = state_.malformed,
            .bytesRead = size_ - left_,
            .bytesTotal = size_};
  }
  void finish(Output& /*output*/) override {}
  Time heartbeat() const override { return state_.heartbeat; }
  Time latest() const override { return state_.latest; }
  void persist(Archive& /*archive*/) override {}

 private:
  struct Entries final : Chunk {
    explicit Entries(Replay& owner) : source(owner) {}
    void emit(Output& output) override {
      for (Entry& entry : entries) {
        if (!entry.rows.empty()) {
          output.emit(std::move(entry.rows), entry.port);
          continue;
        }
        const std::scoped_lock lock(source.mutex_);
        source.state_ = entry;
      }
    }
    Replay& source;
    std::vector<Entry> entries;
  };

  /// False at the end. A last frame that a crash cut short was never seen by the plan.
  template <class Content>
  bool next(Content& content) {
    std::uint64_t size = 0;
    if (left_ == 0) return false;
    if (!file_.read(reinterpret_cast<char*>(&size), sizeof size) || size > left_ - sizeof size) {
      warn_(fmt::format("warning: {} ends within a frame, at byte {}; the replay stops there", path_, size_ - left_));
      return false;
    }
    std::string frame(size, '\0');
    if (!file_.read(frame.data(), static_cast<std::streamsize>(size))) failWithErrno("read", path_);
    try {
      unsealed(kRecordingMark, frame)(content);
    } catch (const DataError& error) {
      throw DataError(fmt::format("{} is damaged at byte {}: {}", path_, size_ - left_, error.what()));
    }
    left_ -= sizeof size + size;
    return true;
  }

  Entry checked(const Entry& entry) const {
    const auto fits = [&](const ColumnPtr& column, const Field& field) {
      return column && column->type == field.type && column->size() == entry.rows.size();
    };
    if (!entry.rows.empty() &&
        (entry.port >= ports_.size() || !std::ranges::equal(entry.rows.columns, ports_[entry.port].schema, fits))) {
      throw DataError(path_ + " has rows that do not fit the source");
    }
    return entry;
  }

  std::string path_;
  std::vector<StreamInfo> ports_;
  std::function<void(const std::string&)> warn_;
  std::ifstream file_;
  std::uint64_t size_ = 0;
  std::atomic<std::uint64_t> left_ = 0;
  mutable std::mutex mutex_;
  Entry state_;
};

}  // namespace

std::unique_ptr<Recorder> makeRecorder(const std::string& directory, const PlanNode& source) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw IoError(fmt::format("cannot make {}: {}", directory, error.message()));
  return std::make_unique<FileRecorder>(pathFor(directory, source), columnsText(source));
}

std::unique_ptr<Source> makeReplay(const std::string& directory, const PlanNode& source,
                                   std::function<void(const std::string&)> warn) {
  return std::make_unique<Replay>(pathFor(directory, source), source, std::move(warn));
}

}  // namespace nostos
