#include "nostos/buffer.h"

#include <oneapi/tbb/scalable_allocator.h>

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "nostos/large_state.h"

namespace nostos::detail {

// The sanitizers see only what goes through malloc.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(NOSTOS_PLAIN_MALLOC)
constexpr bool kPooled = false;
#else
constexpr bool kPooled = true;
#endif

void preferHugePages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void* allocateBuffer(std::size_t bytes) {
  void* memory = kPooled ? scalable_malloc(bytes) : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  preferHugePages(memory, bytes);
  return memory;
}

void releaseBuffer(void* memory) noexcept {
  if (kPooled) {
    scalable_free(memory);
  } else {
    std::free(memory);
  }
}

}  // namespace nostos::detail
