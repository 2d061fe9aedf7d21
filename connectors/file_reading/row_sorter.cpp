#include "connectors/file_reading/row_sorter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "connectors/kit/descriptor.h"
#include "nostos/archive.h"

namespace nostos {
namespace {

constexpr const char* kSpillName = "the rows to sort in TMPDIR";
/// The merge holds a block of each run.
constexpr std::size_t kSpillBlockBytes = std::size_t{64} << 10;

void readSpilled(const Descriptor& file, std::uint64_t& offset, void* into, std::size_t size) {
  if (pread(file.number(), into, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size))
    failWithErrno("read", kSpillName);
  offset += size;
}

}  // namespace

RowSorter::RowSorter(const Schema& schema, ColumnSet kept, std::size_t timeColumn, std::size_t budget)
    : schema_(schema), kept_(std::move(kept)), timeColumn_(timeColumn), budget_(budget), held_(emptyColumns()) {}

std::vector<Column> RowSorter::emptyColumns() const {
  std::vector<Column> columns;
  columns.reserve(schema_.size());
  for (const Field& field : schema_) columns.emplace_back(field.type);
  return columns;
}

void RowSorter::add(const std::vector<Column>& columns, std::size_t rows) {
  if (rows == 0) return;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (!kept_[i]) continue;
    held_[i].appendRange(columns[i], 0, rows);
    heldBytes_ += rows * sizeof(std::int64_t) + columns[i].chars.size();
  }
  // Sorting takes a time and a position for each row.
  if (heldBytes_ + held_[timeColumn_].size() * sizeof(Head) >= budget_) spill();
}

Selection RowSorter::order() const {
  const Buffer<Time>& times = held_[timeColumn_].words;
  std::vector<Head> keys;
  keys.reserve(times.size());
  for (const Time time : times) keys.emplace_back(time, keys.size());
  std::ranges::sort(keys);
  Selection rows;
  rows.reserve(keys.size());
  for (const Head& key : keys) rows.push_back(static_cast<std::uint32_t>(key.second));
  return rows;
}

std::vector<Column> RowSorter::gathered(std::span<const std::uint32_t> rows) const {
  std::vector<Column> columns = emptyColumns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (kept_[i]) columns[i].appendRows(held_[i], rows);
  }
  return columns;
}

void RowSorter::spill() {
  if (!file_) {
    std::error_code ignored;
    std::string name = std::filesystem::temp_directory_path(ignored) / "nostos-sort-XXXXXX";
    file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!file_) failWithErrno("write", kSpillName);
    unlink(name.c_str());
  }
  const Selection rows = order();
  const std::size_t blockRows = std::max<std::size_t>(1, rows.size() * kSpillBlockBytes / heldBytes_);
  Run& run = runs_.emplace_back(Run{.offset = fileSize_});
  for (std::size_t at = 0; at < rows.size(); at += blockRows) {
    std::vector<Column> block = gathered({rows.data() + at, std::min(blockRows, rows.size() - at)});
    std::string bytes;
    Archive archive = Archive::saveTo(bytes);
    for (Column& column : block) archive(column);
    const std::uint64_t size = bytes.size();
    if (!writeAll(file_, {reinterpret_cast<const char*>(&size), sizeof size}) || !writeAll(file_, bytes))
      failWithErrno("write", kSpillName);
    fileSize_ += sizeof size + size;
  }
  run.end = fileSize_;
  for (Column& column : held_) column.truncate(0);
  heldBytes_ = 0;
}

void RowSorter::sort() {
  if (heldBytes_ > 0 && file_) spill();
  if (heldBytes_ > 0) runs_.push_back({gathered(order())});
  held_.clear();
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    if (runs_[run].block.empty()) runs_[run].block = emptyColumns();
    advance(run);
  }
  take(0);
}

/// Puts a run among those that wait, with its next block if need be, unless it has ended.
void RowSorter::advance(std::size_t position) {
  Run& run = runs_[position];
  if (run.row == run.block[timeColumn_].size()) {
    if (run.offset == run.end) return;
    std::uint64_t size = 0;
    readSpilled(file_, run.offset, &size, sizeof size);
    std::string bytes(size, '\0');
    readSpilled(file_, run.offset, bytes.data(), size);
    Archive archive = Archive::loadFrom(bytes);
    for (Column& column : run.block) archive(column);
    run.row = 0;
  }
  waiting_.emplace(run.block[timeColumn_].integer(run.row), position);
}

RowSorter::Rows RowSorter::next() const {
  constexpr std::size_t kMostRows = 1024;
  if (!current_) return {};
  const Run& run = runs_[*current_];
  const Column& times = run.block[timeColumn_];
  const std::size_t limit = std::min(times.size(), run.row + kMostRows);
  std::size_t end = run.row + 1;
  while (end < limit && (waiting_.empty() || Head(times.integer(end), *current_) < waiting_.top())) ++end;
  return {&run.block, run.row, end};
}

void RowSorter::take(std::size_t count) {
  if (current_) {
    runs_[*current_].row += count;
    advance(*current_);
  }
  current_.reset();
  if (waiting_.empty()) return;
  current_ = waiting_.top().second;
  waiting_.pop();
}

}  // namespace nostos
