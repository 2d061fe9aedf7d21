#include "nostos/archive.h"

#include <cstring>

#include "nostos/error.h"

namespace nostos {

void Archive::raw(void* data, std::size_t size) {
  bytes_ += size;
  ++pieces_;
  if (size == 0) return;
  if (loading_) checkHolds(size);
  if (stream_ != nullptr) return stream_->transfer(data, size);
  if (out_ != nullptr) out_->append(static_cast<const char*>(data), size);
  if (!loading_) return;
  std::memcpy(data, in_.data(), size);
  in_.remove_prefix(size);
}

void Archive::checkHolds(std::uint64_t bytes) const {
  if (bytes > (stream_ != nullptr ? stream_->remaining() : in_.size())) throw DataError("saved state is cut short");
}

std::size_t Archive::length(std::size_t current) {
  std::uint64_t count = current;
  raw(&count, sizeof count);
  if (loading_) checkHolds(count);
  return count;
}

}  // namespace nostos
