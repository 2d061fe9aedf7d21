#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const name = std::getenv("NOSTOS_FUZZ");
  static const auto target = nostos::fuzzTargets().at(name != nullptr ? name : "script");
  target({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
