#include "operators/relational/sorted_runs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "nostos/error.h"

namespace nostos {
namespace {

[[noreturn]] void failSpilling() {
  throw IoError(fmt::format("a sort cannot keep its rows in a temporary file: {}; TMPDIR names the folder",
                            std::generic_category().message(errno)));
}

std::shared_ptr<std::FILE> namelessFile() {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "nostos-sort-XXXXXX";
  const int descriptor = ignored ? -1 : mkstemp(path.data());
  std::FILE* file = descriptor < 0 ? nullptr : fdopen(descriptor, "w+b");
  if (file == nullptr) failSpilling();
  unlink(path.c_str());
  return {file, std::fclose};
}

}  // namespace

void SortedRuns::write(Batch piece) {
  std::string bytes;
  Archive::saveTo(bytes)(piece);
  if (!file_) file_ = namelessFile();
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0)
    failSpilling();
  runs_.back().push_back({size_, bytes.size()});
  size_ += std::ssize(bytes);
}

Batch SortedRuns::read(const Piece& piece) const {
  std::string bytes(piece.bytes, '\0');
  if (pread(fileno(file_.get()), bytes.data(), bytes.size(), piece.offset) != std::ssize(bytes)) failSpilling();
  Batch batch;
  Archive::loadFrom(bytes)(batch);
  return batch;
}

void SortedRuns::merge(const SortOrder& order, const std::function<void(const Batch&, std::size_t)>& take) {
  struct Reading {
    Batch rows;
    std::size_t piece = 0;
    std::size_t row = 0;
  };
  std::vector<Reading> readings(runs_.size());
  const auto isLater = [&](std::size_t a, std::size_t b) {
    const auto result = compareRows(order, readings[a].rows, readings[a].row, readings[b].rows, readings[b].row);
    return std::is_eq(result) ? a > b : std::is_gt(result);
  };
  std::vector<std::size_t> heap;
  const auto offer = [&](std::size_t run) {
    Reading& reading = readings[run];
    if (reading.row == reading.rows.size()) {
      if (reading.piece == runs_[run].size()) return;
      reading = {read(runs_[run][reading.piece]), reading.piece + 1};
    }
    heap.push_back(run);
    std::ranges::push_heap(heap, isLater);
  };
  for (std::size_t run = 0; run < runs_.size(); ++run) offer(run);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, isLater);
    const std::size_t run = heap.back();
    heap.pop_back();
    take(readings[run].rows, readings[run].row++);
    offer(run);
  }
  *this = {};
}

void SortedRuns::persist(Archive& archive) {
  if (archive.measuring()) return archive(runs_);
  const std::size_t runs = archive.length(runs_.size());
  for (std::size_t run = 0; run < runs; ++run) {
    if (archive.loading()) beginRun();
    const std::size_t pieces = archive.length(runs_[run].size());
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      Batch rows = archive.loading() ? Batch() : read(runs_[run][piece]);
      archive(rows);
      if (archive.loading()) write(std::move(rows));
    }
  }
}

}  // namespace nostos
