#include "nostos/archive.h"

#include <cstring>

#include "nostos/error.h"

namespace nostos {

void Archive::raw(void* data, std::size_t size) {
  bytes_ += size;
  ++pieces_;
  if (size == 0) return;
  if (out_ != nullptr) out_->append(static_cast<const char*>(data), size);
  if (!loading_) return;
  if (size > in_.size()) throw DataError("saved state is cut short");
  std::memcpy(data, in_.data(), size);
  in_.remove_prefix(size);
}

std::size_t Archive::length(std::size_t current) {
  std::uint64_t count = current;
  raw(&count, sizeof count);
  if (loading_ && count > in_.size()) throw DataError("saved state is cut short");
  return count;
}

}  // namespace nostos
