// How often and for how long each alert of a back-test has fired.
#pragma once

#include <map>

#include "apps/common/run_report.h"
#include "nostos/query.h"

namespace nostos {

struct AlertTotals {
  std::string name;
  std::uint64_t incidents = 0;
  /// In seconds. An open incident counts up to the last row.
  double firing = 0;
  double longest = 0;
  /// When each open incident fired, by its keys as text.
  std::map<std::string, Time> open{};
};

class Incidents {
 public:
  /// Taps each alert that feeds the plan's sinks. `variant` tells plans apart that run together.
  void watch(PreparedQuery& plan, const std::string& variant = {});
  /// Once the run has ended.
  std::vector<AlertTotals> totals(const RunFigures& figures) const;

 private:
  struct Watched;
  std::vector<std::shared_ptr<Watched>> alerts_;
};

std::string incidentsText(const std::vector<AlertTotals>& alerts);

}  // namespace nostos
