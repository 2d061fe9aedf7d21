// The rows that a test expects of a stream, beside those that came.
#pragma once

#include "apps/nostos/test_file.h"
#include "nostos/query.h"

namespace nostos {

class Expectation {
 public:
  /// Taps the stream, and so must not move. Throws UsageError with the file and line.
  Expectation(const std::string& path, const TestSection& section, PreparedQuery& plan, const Catalogue& catalogue);
  Expectation(const Expectation&) = delete;

  /// Empty if they agree.
  std::string difference() const;

 private:
  void take(const Batch& batch);

  std::string stream_;
  TextRow names_;
  std::vector<TextRow> expected_;
  std::vector<TextRow> given_;
};

}  // namespace nostos
