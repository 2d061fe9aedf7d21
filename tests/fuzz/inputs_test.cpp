// inputs/ holds a seed that each target accepts, and whatever once made one fail.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/targets.h"

namespace nostos {
namespace {

TEST(FuzzInputs, SeedsAreAcceptedAndFindingsDoNoHarm) {
  for (const auto& [name, target] : fuzzTargets()) {
    for (const auto& file : std::filesystem::directory_iterator(NOSTOS_SOURCE_DIR "/tests/fuzz/inputs/" + name)) {
      std::ostringstream bytes;
      bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
      EXPECT_TRUE(target(bytes.view()) || file.path().stem() != "seed") << file.path();
    }
  }
}

}  // namespace
}  // namespace nostos
