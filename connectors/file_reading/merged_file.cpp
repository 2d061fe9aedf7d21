#include "connectors/file_reading/merged_file.h"

#include "nostos/files.h"

namespace nostos {

bool FileProgress::recognize(const InputFile& file) {
  constexpr std::uint64_t kHeadBytes = 1024;
  Buffer<char> bytes;
  const std::string_view head = file.readRange(0, std::min(file.size(), kHeadBytes), bytes);
  if (headSize > 0 && (head.size() < headSize || checksum(head.substr(0, headSize)) != headSum)) return false;
  if (file.size() < finishedAt) return false;
  name = file.name();
  inode = file.inode();
  headSize = static_cast<std::uint32_t>(head.size());
  headSum = checksum(head);
  return true;
}

bool MergedFile::open() {
  const bool follows = source_.plan().follows;
  if (isGone_ || (follows && sizeOfFile(progress.name) == 0)) return false;
  auto file = std::make_shared<InputFile>(progress.name, follows);
  if (follows && file->inode() != progress.inode) return false;
  blocks_ = std::make_unique<FileBlocks>(source_, std::move(file), progress.place);
  toSkip_ = progress.taken;
  row_ = malformed_ = 0;
  return true;
}

void MergedFile::release() {
  if (blocks_) blocks_->file().release(progress.name);
}

void MergedFile::close() { blocks_.reset(); }

bool MergedFile::readMore(std::size_t bytes) {
  if (wasEmptied_) return false;
  const std::size_t before = blocks_->blocks.size();
  bool more = true;
  while (more && blocks_->blocks.size() == before) more = blocks_->read(bytes);
  if (!more && !mayGrow_) blocks_->finish();
  source_.countBytes(std::max(counted_, bytesTaken()) - counted_);
  counted_ = std::max(counted_, bytesTaken());
  return blocks_->blocks.size() > before;
}

bool MergedFile::atMalformed() const {
  const Decoded& decoded = blocks_->blocks.front().decoded;
  return malformed_ < decoded.malformed.size() && decoded.malformed[malformed_].rowsBefore == row_;
}

bool MergedFile::load(std::size_t bytes) {
  if (!blocks_ && !open()) return false;
  for (std::deque<FileBlocks::Block>& blocks = blocks_->blocks; !blocks.empty() || readMore(bytes);
       blocks.pop_front()) {
    const Decoded& decoded = blocks.front().decoded;
    for (; toSkip_ > 0 && (atMalformed() || row_ < decoded.rows); --toSkip_) ++(atMalformed() ? malformed_ : row_);
    if (atMalformed() || row_ < decoded.rows) return true;
    source_.countNullMarkers(decoded.nullMarkers);
    progress.place = blocks.size() > 1 ? blocks[1].place : blocks_->end();
    progress.taken = toSkip_;
    row_ = malformed_ = 0;
  }
  progress.finishedAt = bytesTaken();
  return false;
}

bool MergedFile::isJump(Time start) const {
  const Duration maxJump = source_.plan().input.source.maxJump;
  return maxJump > 0 && progress.heartbeat != kBeginning && start > shifted(progress.heartbeat, maxJump);
}

std::optional<Time> MergedFile::startAfterNext(std::size_t bytes) {
  std::size_t row = row_ + 1;
  for (std::size_t block = 0; block < blocks_->blocks.size() || readMore(bytes); ++block, row = 0) {
    const Decoded& decoded = blocks_->blocks[block].decoded;
    if (row < decoded.rows) return decoded.columns[*decoded.settings->startColumn].integer(row);
  }
  return std::nullopt;
}

// A row that is behind, or that has a bad clock, goes straight after its predecessor, for the order policy to judge.
std::optional<Time> MergedFile::nextPlace(std::size_t bytes) {
  if (!load(bytes)) return std::nullopt;
  nextPlace_ = progress.heartbeat;
  const std::optional<std::size_t> column = source_.decodeSettings().startColumn;
  if (!column || atMalformed()) return nextPlace_;
  const Time start = blocks_->blocks.front().decoded.columns[*column].integer(row_);
  if (!isJump(start) || isJump(startAfterNext(bytes).value_or(start))) nextPlace_ = std::max(nextPlace_, start);
  return nextPlace_;
}

void MergedFile::take(Time limit, RowSender& sender) {
  Decoded& decoded = blocks_->blocks.front().decoded;
  progress.finishedAt = 0;
  if (atMalformed()) {
    MalformedRecord& record = decoded.malformed[malformed_++];
    // A file that cannot be read any further costs only itself where bad records are skipped.
    sender.addMalformed(std::move(record), progress.name, true);
    ++progress.taken;
    return;
  }
  progress.heartbeat = nextPlace_;
  const std::size_t beforeMalformed =
      malformed_ < decoded.malformed.size() ? decoded.malformed[malformed_].rowsBefore : decoded.rows;
  const std::size_t most = std::min(beforeMalformed, row_ + sender.room());
  std::size_t end = row_ + 1;
  if (const std::optional<std::size_t> column = decoded.settings->startColumn) {
    const Column& starts = decoded.columns[*column];
    for (; end < most && starts.integer(end) <= limit && !isJump(starts.integer(end)); ++end)
      progress.heartbeat = std::max(progress.heartbeat, starts.integer(end));
  } else {
    end = most;
  }
  sender.addRows(decoded.columns, row_, end, progress.name);
  progress.taken += end - row_;
  row_ = end;
}

}  // namespace nostos
