#include "connectors/file_reading/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "connectors/sources/transcoder.h"

#include "nostos/files.h"

namespace nostos {

InputFile::InputFile(const std::string& path, bool mayGrow)
    : name_(path == "-" ? "<stdin>" : path),
      // Opening a named pipe would otherwise wait for a writer, beyond the reach of Ctrl-C.
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      mayGrow_(mayGrow) {
  if (!descriptor_ || fstat(descriptor(), &status_) != 0) failWithErrno("open", name_);
  if (S_ISDIR(status_.st_mode)) throw IoError(fmt::format("cannot read {}: it is a directory", name_));
  if (isRegular()) base_ = lseek(descriptor(), 0, SEEK_CUR);
  if (Buffer<char> head; size() > 0)
    decompressor_ = makeDecompressor(compressionByContent(readRange(0, std::min<std::uint64_t>(size(), 4), head)));
  // A larger pipe gives larger chunks under load. The system may refuse, which only costs speed.
  if (S_ISFIFO(status_.st_mode)) fcntl(descriptor(), F_SETPIPE_SZ, 1 << 20);
}

std::uint64_t sizeOfFile(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void InputFile::release(const std::string& name) {
  name_ = name;
  if (isRegular()) descriptor_ = Descriptor();
}

/// False if a file that may grow has lost its name.
bool InputFile::reopen() {
  Descriptor again(::open(name_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!again && (errno != ENOENT || !mayGrow_)) failWithErrno("open", name_);
  struct stat now{};
  if (!again || fstat(again.number(), &now) != 0 || now.st_ino != inode()) {
    if (mayGrow_) return false;
    throw IoError(name_ + " was replaced while it was read");
  }
  lseek(again.number(), base_ + static_cast<off_t>(taken_), SEEK_SET);
  descriptor_ = std::move(again);
  return true;
}

std::optional<std::size_t> InputFile::readRaw(std::span<char> into) {
  if (!descriptor_ && !reopen()) return 0;
  const ssize_t count = ::read(descriptor(), into.data(), into.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR) failWithErrno("read", name_);
  if (count < 0) return std::nullopt;
  taken_ += count;
  return count;
}

std::optional<std::size_t> InputFile::readFresh(std::span<char> into) {
  if (!decompressor_) {
    const std::optional<std::size_t> count = readRaw(into);
    if (count.value_or(0) == 0 || count != taken_) return count;
    decompressor_ = makeDecompressor(compressionByContent({into.data(), *count}));
    if (!decompressor_) return count;
    packedLeft_ = packed_.assign(into.data(), *count);
  } else if (!mayUnpack_) {
    packed_.resize(std::clamp<std::size_t>(into.size() / 4, 1024, std::size_t{64} << 10));
    const std::optional<std::size_t> count = readRaw(packed_);
    if (count == 0U && decompressor_->inFrame && !mayGrow_) throw DataError(name_ + ": the compressed data is cut off");
    if (count.value_or(0) == 0) return count;
    packedLeft_ = {packed_.data(), *count};
  }
  const std::size_t unpacked = decompressor_->step(packedLeft_, into, name_);
  mayUnpack_ = !packedLeft_.empty() || unpacked == into.size();
  return unpacked > 0 ? std::optional(unpacked) : std::nullopt;
}

std::optional<std::size_t> InputFile::read(std::span<char> into) {
  std::optional<std::size_t> count;
  if (readAheadUsed_ < readAhead_.size()) {
    count = std::string_view(readAhead_.data(), readAhead_.size()).copy(into.data(), into.size(), readAheadUsed_);
    readAheadUsed_ += *count;
  } else {
    readAhead_ = {};
    count = readFresh(into);
  }

  return count;
}

std::string_view InputFile::readRange(std::uint64_t begin, std::uint64_t end, Buffer<char>& into) const {
  into.clear();
  into.reserve(end - begin + kPadding);
  while (begin + into.size() < end) {
    const std::uint64_t at = begin + into.size();
    const ssize_t count = pread(descriptor(), into.end(), end - at, base_ + static_cast<off_t>(at));
    if (count == 0) throw IoError(fmt::format("{} became shorter while it was read", name_));
    if (count < 0 && errno != EINTR) failWithErrno("read", name_);
    if (count > 0) into.resize(into.size() + count);
  }
  return padded(into);
}

void InputFile::persistIdentity(Archive& archive, std::uint64_t offset) const {
  constexpr std::uint64_t kChecked = std::uint64_t{64} << 10;
  if (archive.measuring()) return;
  const auto checksumBefore = [&](std::uint64_t end) {
    Buffer<char> bytes;
    const std::uint64_t length = std::min(end, kChecked);
    const std::uint32_t head = checksum(readRange(0, length, bytes));
    return std::uint64_t{head} << 32U | checksum(readRange(end - length, end, bytes));
  };
  std::uint64_t end = std::min(offset, size());
  std::uint64_t sum = checksumBefore(end);
  archive(end, sum);
  if (archive.loading() && (end > size() || sum != checksumBefore(end))) failAsReplaced();
}

void InputFile::failAsReplaced() const {
  throw IoError(name_ +
                " is not the file that the checkpoint was reading; put that one back, or use a new state directory");
}

/// Says whether the input ended.
bool InputFile::readAhead(std::size_t most) {
  constexpr Duration kPatience = 500 * kMillisecond;
  const Interruption never;
  std::optional<Time> deadline;
  std::size_t lines = 0;
  readAhead_.reserve(most);
  while (readAhead_.size() < most) {
    const std::optional<Duration> left = deadline ? std::optional(*deadline - steadyNow()) : std::nullopt;
    if (!mayUnpack_ && never.waitFor(descriptor(), POLLIN, left) != Interruption::Outcome::Ready) break;
    const std::optional<std::size_t> count = readFresh({readAhead_.end(), most - readAhead_.size()});
    if (count == 0U) return true;
    lines += std::count(readAhead_.end(), readAhead_.end() + count.value_or(0), '\n');
    readAhead_.resize(readAhead_.size() + count.value_or(0));
    if (!deadline && lines > 1) deadline = steadyNow() + kPatience;
  }
  return false;
}

Sample InputFile::sample(std::size_t most, const std::string& encoding) {
  Sample sample{.name = name_};
  if (size() > 0 && !isCompressed()) {
    sample.isAll = size() <= most;
    readRange(0, std::min<std::uint64_t>(size(), most), sample.bytes);
  } else {
    sample.isAll = readAhead(most);
    sample.bytes = readAhead_;
  }
  if (!encoding.empty()) {
    const Buffer<char> raw = std::exchange(sample.bytes, {});
    if (!Transcoder(encoding).convert({raw.data(), raw.size()}, sample.bytes)) {
      throw DataError(fmt::format("{}:{}: these bytes are not {} text; check encoding", name_,
                                  std::ranges::count(sample.bytes, '\n') + 1, encoding));
    }
  }
  padded(sample.bytes);
  return sample;
}

}  // namespace nostos
