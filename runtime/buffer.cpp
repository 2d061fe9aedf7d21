#include "nostos/buffer.h"

#include <oneapi/tbb/scalable_allocator.h>

#include <cstdlib>
#include <new>

namespace nostos::detail {

// The sanitizers see only what goes through malloc.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(NOSTOS_PLAIN_MALLOC)
constexpr bool kPooled = false;
#else
constexpr bool kPooled = true;
#endif

void* allocateBuffer(std::size_t bytes) {
  void* memory = kPooled ? scalable_malloc(bytes) : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void releaseBuffer(void* memory) noexcept { kPooled ? scalable_free(memory) : std::free(memory); }

}  // namespace nostos::detail
