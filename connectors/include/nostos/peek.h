// Looks at a file and writes a plan that reads it.
#pragma once

#include <map>
#include <string>

namespace nostos {

struct PeekOptions {
  std::string file;
  std::size_t rows = 10;
  /// Settings of the source, by their names in PQL. An empty one is not given.
  std::map<std::string, std::string> settings;
};

/// The first rows and any advice as comments, then the source statement.
std::string peek(const PeekOptions& options);

}  // namespace nostos
