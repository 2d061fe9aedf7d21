#include "plans/engine/checkpoint_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "nostos/error.h"
#include "nostos/files.h"
#include "plans/engine/sealed_bytes.h"

namespace nostos {
namespace {

constexpr std::string_view kCheckpointMark = "NOSTOSCP";
constexpr std::size_t kHeadBytes = kCheckpointMark.size() + sizeof(std::uint32_t);
constexpr std::size_t kPieceBytes = std::size_t{256} << 10U;

/// Gives the bytes of some extents as one sequence.
class ExtentReader final : public Archive::Stream {
 public:
  ExtentReader(const Descriptor& file, std::vector<Extent> extents) : file_(file), extents_(std::move(extents)) {
    for (const Extent& extent : extents_) remaining_ += extent.size;
  }

  std::uint64_t remaining() const override { return remaining_; }

  void transfer(void* data, std::size_t size) override {
    remaining_ -= size;
    for (char* into = static_cast<char*>(data); size > 0;) {
      std::size_t count = 0;
      if (buffered_.empty() && size >= kPieceBytes) {
        count = readSome(into, size);
      } else {
        if (buffered_.empty()) refill(remaining_ + size);
        count = buffered_.copy(into, size);
        buffered_.remove_prefix(count);
      }
      into += count;
      size -= count;
    }
  }

 private:
  void refill(std::uint64_t unread) {
    buffer_.resize(std::min<std::uint64_t>(kPieceBytes, unread));
    buffered_ = {buffer_.data(), readSome(buffer_.data(), buffer_.size())};
  }

  std::size_t readSome(char* into, std::size_t most) {
    while (extents_.at(current_).size == 0) ++current_;
    Extent& extent = extents_[current_];
    const ssize_t count =
        pread(file_.number(), into, std::min<std::uint64_t>(most, extent.size), static_cast<off_t>(extent.offset));
    if (count < 0) failWithErrno("read", "the checkpoint");
    if (count == 0) throw DataError("saved state is cut short");
    extent.offset += count;
    extent.size -= count;
    return count;
  }

  const Descriptor& file_;
  std::vector<Extent> extents_;
  std::size_t current_ = 0;
  std::uint64_t remaining_ = 0;
  std::string buffer_;
  std::string_view buffered_;
};

std::string bytesAt(const Descriptor& file, std::vector<Extent> extents) {
  ExtentReader reader(file, std::move(extents));
  std::string bytes(reader.remaining(), '\0');
  reader.transfer(bytes.data(), bytes.size());
  return bytes;
}

template <class Number>
Number numberAt(const Descriptor& file, std::uint64_t offset) {
  Number number = 0;
  ExtentReader(file, {{offset, sizeof number}}).transfer(&number, sizeof number);
  return number;
}

std::uint32_t checksumUpTo(const Descriptor& file, std::uint64_t end) {
  std::uint32_t sum = 0;
  for (std::uint64_t offset = 0; offset < end; offset += kPieceBytes)
    sum = checksum(bytesAt(file, {{offset, std::min<std::uint64_t>(kPieceBytes, end - offset)}}), sum);
  return sum;
}

/// Format 1 has no index: each node's state follows its spelling, generation and title.
void indexFormat1(Checkpoint& checkpoint, std::uint64_t end) {
  std::uint64_t offset = kHeadBytes;
  const auto read = [&](auto&... values) {
    ExtentReader reader(checkpoint.file, {{offset, end - offset}});
    Archive::loadFrom(reader, 1)(values...);
    offset = end - reader.remaining();
  };
  std::uint64_t count = 0;
  for (read(count); count > 0; --count) {
    SavedNode& node = checkpoint.nodes.emplace_back(SavedNode{.format = 1});
    std::uint64_t generation = 0;
    std::uint64_t size = 0;
    read(node.identity.spelling, generation, node.identity.title, size);
    if (size > end - offset) throw DataError("saved state is cut short");
    node.generations = {generation};
    node.extents = {{offset, size}};
    offset += size;
  }
  read(checkpoint.generations);
}

void readIndex(Checkpoint& checkpoint, std::uint64_t end, std::uint32_t format) {
  end -= sizeof(std::uint64_t);
  const auto begin = numberAt<std::uint64_t>(checkpoint.file, end);
  if (begin > end) throw DataError("its index is missing");
  ExtentReader reader(checkpoint.file, {{begin, end - begin}});
  Archive::loadFrom(reader, format)(checkpoint);
  for (const SavedNode& node : checkpoint.nodes) {
    const auto liesOutside = [&](const Extent& piece) { return piece.offset > end || piece.size > end - piece.offset; };
    if (std::ranges::any_of(node.extents, liesOutside)) throw DataError("its index is wrong");
  }
}

}  // namespace

void Checkpoint::restore(const SavedNode& node, const StateWalk& walk) const {
  ExtentReader reader(file, node.extents);
  Archive archive =
      node.extents.empty() ? Archive::loadFrom(node.bytes, node.format) : Archive::loadFrom(reader, node.format);
  walk(archive);
}

SavedNode Checkpoint::detached(SavedNode node) const {
  if (!node.extents.empty()) node.bytes = bytesAt(file, std::exchange(node.extents, {}));
  return node;
}

Checkpoint readCheckpoint(const std::filesystem::path& path) {
  Checkpoint checkpoint{.file = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC))};
  const Descriptor& file = checkpoint.file;
  const off_t size = file ? lseek(file.number(), 0, SEEK_END) : -1;
  if (size < 0) failWithErrno("read", path.string());
  const std::uint64_t end = std::max<std::uint64_t>(size, sizeof(std::uint32_t)) - sizeof(std::uint32_t);
  if (end < kHeadBytes || !bytesAt(file, {{0, kHeadBytes}}).starts_with(kCheckpointMark))
    throw DataError("it does not begin as it should");
  if (checksumUpTo(file, end) != numberAt<std::uint32_t>(file, end)) throw DataError("its checksum is wrong");
  const std::uint32_t format = checkpoint.format = numberAt<std::uint32_t>(file, kCheckpointMark.size());
  checkFormatIsKnown(format);
  if (format == 1) {
    indexFormat1(checkpoint, end);
  } else {
    readIndex(checkpoint, end, format);
  }
  return checkpoint;
}

/// Gathers small values into pieces, and writes a large one from where it lies.
class CheckpointWriter::Pieces final : public Archive::Stream {
 public:
  explicit Pieces(CheckpointWriter& writer) : writer_(writer) {}

  void transfer(void* data, std::size_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (gathered_.size() + size > kPieceBytes) writeGathered();
    if (size > kPieceBytes) return write(bytes);
    gathered_.append(bytes);
  }

  std::vector<Extent> finish() {
    writeGathered();
    return std::move(extents_);
  }

 private:
  void writeGathered() {
    if (!gathered_.empty()) write(gathered_);
    gathered_.clear();
  }

  void write(std::string_view bytes) {
    const Extent piece = writer_.append(bytes);
    if (!extents_.empty() && extents_.back().offset + extents_.back().size == piece.offset) {
      extents_.back().size += piece.size;
    } else {
      extents_.push_back(piece);
    }
  }

  CheckpointWriter& writer_;
  std::string gathered_;
  std::vector<Extent> extents_;
};

CheckpointWriter::CheckpointWriter(const std::filesystem::path& path) : file_(path) {
  std::string head(kCheckpointMark);
  std::uint32_t format = Archive::kFormat;
  Archive::saveTo(head)(format);
  append(head);
}

Extent CheckpointWriter::append(std::string_view bytes) {
  const Extent piece{end_.fetch_add(bytes.size()), bytes.size()};
  try {
    file_.writeAt(piece.offset, bytes);
  } catch (const IoError&) {
    const std::scoped_lock lock(mutex_);
    error_ = std::current_exception();
  }
  return piece;
}

std::vector<Extent> CheckpointWriter::write(const StateWalk& walk) {
  Pieces pieces(*this);
  Archive archive = Archive::saveTo(pieces);
  walk(archive);
  return pieces.finish();
}

void CheckpointWriter::commit(Checkpoint& index) {
  std::uint64_t begin = end_;
  write([&](Archive& archive) { archive(index, begin); });
  if (error_) std::rethrow_exception(error_);
  std::uint32_t sum = checksumUpTo(file_.file(), end_);
  std::string last;
  Archive::saveTo(last)(sum);
  file_.writeAt(end_, last);
  file_.commit();
}

}  // namespace nostos
