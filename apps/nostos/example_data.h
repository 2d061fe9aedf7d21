// Made-up data for the plans in plans/examples/, each with one event to find.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nostos {

struct ExampleData {
  std::string name;
  std::string help;
  /// CSV with a header. The same seed gives the same text.
  std::string (*generate)(std::uint64_t seed);
};

std::vector<ExampleData> exampleData();

}  // namespace nostos
