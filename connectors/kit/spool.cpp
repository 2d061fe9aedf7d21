#include "connectors/kit/spool.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "nostos/error.h"
#include "nostos/files.h"

namespace nostos {
namespace {

constexpr std::string_view kSpoolPrefix = "spool-";
constexpr std::uint64_t kMegabyte = std::uint64_t{1} << 20;

struct RecordHead {
  std::uint32_t size;
  std::uint32_t sum;
};

}  // namespace

SpooledMessage SpooledMessage::from(std::string_view record) {
  Time arrival = 0;
  std::memcpy(&arrival, record.data(), sizeof arrival);
  record.remove_prefix(sizeof arrival);
  const std::size_t end = record.find('\0', 1);
  return {arrival, record[0] == 'r', record.substr(1, end - 1), record.substr(end + 1)};
}

void SpooledMessage::writeTo(std::string& record) const {
  record.assign(reinterpret_cast<const char*>(&arrival), sizeof arrival).append(1, retained ? 'r' : 'n');
  record.append(topic).append(1, '\0').append(payload);
}

Spool::Spool(std::string folder, std::uint64_t limit) : folder_(std::move(folder)), limit_(limit) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, absent)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    if (!name.starts_with(kSpoolPrefix) || !absl::SimpleAtoi(name.substr(kSpoolPrefix.size()), &number)) continue;
    auto file = std::make_shared<Descriptor>(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!*file) failWithErrno("read", entry.path().string());
    files_[number] = {file, entry.file_size()};
    unread_ += files_[number].size;
    newest_ = std::max(newest_, number);
  }
  firstNew_ = newest_ + 1;
}

std::string Spool::pathOf(std::uint64_t file) const { return fmt::format("{}/{}{:010}", folder_, kSpoolPrefix, file); }

bool Spool::append(std::string_view record) {
  if (unread_ + appended_.size() >= limit_) return false;
  const RecordHead head{static_cast<std::uint32_t>(record.size()), checksum(record)};
  appended_.append(reinterpret_cast<const char*>(&head), sizeof head).append(record);
  return true;
}

void Spool::beginFile() {
  ++newest_;
  roomInFile_ = std::max(limit_ / 64, kMegabyte);
  std::error_code error;
  int number = -1;
  if (!folder_.empty()) {
    std::filesystem::create_directories(folder_, error);
    number = ::open(pathOf(newest_).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } else if (unread_ < 4 * kMegabyte) {
    roomInFile_ = kMegabyte;
    number = memfd_create("spool", MFD_CLOEXEC);
  } else {
    std::string name = std::filesystem::temp_directory_path(error) / "nostos-spool-XXXXXX";
    number = mkostemp(name.data(), O_CLOEXEC);
    if (number >= 0) unlink(name.c_str());
  }
  if (number < 0) failWithErrno("write", folder_.empty() ? "a spool in TMPDIR" : folder_);
  writing_ = {std::make_shared<Descriptor>(number)};
}

void Spool::write() {
  if (appended_.empty()) return;
  if (writing_.size >= roomInFile_) beginFile();
  if (!writeAll(*writing_.descriptor, appended_))
    failWithErrno("write", folder_.empty() ? "a spool in TMPDIR" : folder_);
  writing_.size += appended_.size();
  unread_ += appended_.size();
  appended_.clear();
  {
    const std::scoped_lock lock(mutex_);
    files_.try_emplace(newest_, writing_).first->second.size = writing_.size;
  }
  written_.ring();
}

void Spool::seek(Position position) {
  const std::scoped_lock lock(mutex_);
  // The folder may have been lost while the checkpoint was kept.
  if (position.file >= firstNew_ || !files_.contains(position.file)) return;
  position_ = {position.file, std::min(position.offset, files_[position.file].size)};
  unread_ -= position_.offset;
  for (auto file = files_.begin(); file->first < position.file; ++file) unread_ -= file->second.size;
}

std::optional<std::string_view> Spool::takeBuffered() {
  const std::string_view rest = std::string_view(buffer_).substr(taken_);
  RecordHead head{};
  if (rest.size() < sizeof head) return std::nullopt;
  std::memcpy(&head, rest.data(), sizeof head);
  if (rest.size() - sizeof head < head.size) return std::nullopt;
  const std::string_view record = rest.substr(sizeof head, head.size);
  damaged_ = record.empty() || checksum(record) != head.sum;
  if (damaged_) return std::nullopt;
  const std::size_t length = sizeof head + head.size;
  taken_ += length;
  position_.offset += length;
  unread_ -= length;
  return record;
}

/// False if nothing more has been written.
bool Spool::refill() {
  constexpr std::uint64_t kStep = std::uint64_t{256} << 10;
  buffer_.erase(0, std::exchange(taken_, 0));
  const std::uint64_t from = position_.offset + buffer_.size();
  std::unique_lock lock(mutex_);
  const File file = files_.contains(position_.file) ? files_[position_.file] : File{};
  if (from >= file.size || damaged_) {
    const auto next = files_.upper_bound(position_.file);
    if (next == files_.end()) return false;
    unread_ -= file.size - std::min(file.size, position_.offset);
    position_ = {next->first, 0};
    buffer_.clear();
    damaged_ = false;
    return true;
  }
  lock.unlock();
  const std::size_t held = buffer_.size();
  const std::size_t wanted = std::min(kStep, file.size - from);
  buffer_.resize(held + wanted);
  if (pread(file.descriptor->number(), buffer_.data() + held, wanted, static_cast<off_t>(from)) !=
      std::ssize(buffer_) - static_cast<ssize_t>(held))
    failWithErrno("read", "the spool");
  return true;
}

std::optional<std::string_view> Spool::read() {
  while (true) {
    if (const std::optional<std::string_view> record = takeBuffered()) return record;
    if (refill()) continue;
    written_.silence();
    // A write may have come just before its bell was silenced.
    if (!refill()) return std::nullopt;
  }
}

void Spool::release(Position position) {
  const std::scoped_lock lock(mutex_);
  while (!files_.empty() && files_.begin()->first < position.file) {
    if (!folder_.empty()) unlink(pathOf(files_.begin()->first).c_str());
    files_.erase(files_.begin());
  }
}

void Spool::noteCheckpoint(Position& position, bool isLoading) {
  if (isLoading) {
    seek(position);
    position = position_;
  }
  const std::scoped_lock lock(mutex_);
  saved_ = position;
  if (isLoading) olderSaved_ = position;
}

void Spool::checkpointed() {
  sync();
  std::unique_lock lock(mutex_);
  const Position older = std::exchange(olderSaved_, saved_);
  lock.unlock();
  release(older);
}

void Spool::sync() {
  std::vector<std::shared_ptr<Descriptor>> grown;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [number, file] : files_) {
      if (std::exchange(file.synced, file.size) != file.size) grown.push_back(file.descriptor);
    }
  }
  if (grown.empty()) return;
  grown.push_back(std::make_shared<Descriptor>(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  for (const std::shared_ptr<Descriptor>& file : grown) {
    if (fsync(file->number()) != 0) failWithErrno("write", folder_);
  }
}

}  // namespace nostos
