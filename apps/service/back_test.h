// Runs a plan flat out beside the service, on files or on the rows that the service has kept. It sends nothing.
#pragma once

#include <mutex>

#include "apps/service/query_host.h"

namespace nostos {

struct BackTest {
  Submission submission;
  /// The file of the data directory that stands in for a running stream, or for a source of the plan. Any other running
  /// stream gives its kept rows.
  std::map<std::string, std::string> files{};
  /// If set, the plan runs once for each of the values of this define, in one pass over the input.
  std::string swept{};
  std::vector<std::string> values{""};
};

class BackTester {
 public:
  explicit BackTester(QueryHost& host) : host_(host) {}

  /// Gives a JSON object. Throws what planning or running throws, and ChangeRefused while another one runs.
  std::string run(const BackTest& test);

 private:
  QueryHost& host_;
  std::mutex running_;
};

}  // namespace nostos
