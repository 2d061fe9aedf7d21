// Which rows of a shared source a query sees depends on the columns that it reads: see runtime/bad_values.h. So queries
// that read different columns must not share an operator. While the optimizer runs, each such group of queries has a
// stand-in of its own for the source.
#pragma once

#include "plans/optimizer/plan_graph.h"

namespace nostos {

/// A reader that only shows a source's rows, and so has no say in what is decoded.
bool isOnlooker(const PlanNode& node);

class CheckedColumns {
 public:
  using UseOf = std::function<ByNode<ColumnUse>(const Roots&)>;

  /// `queryOfRoot` numbers the query of each root.
  Roots withStandIns(Roots roots, const std::vector<std::size_t>& queryOfRoot, const UseOf& useOf);
  /// Notes for each input of each node the columns in which a bad value costs it the row.
  Roots withSourcesBack(const Roots& roots, ByNode<std::vector<ColumnSet>>& checked) const;

 private:
  struct StandIn {
    PlanNodePtr node;
    PlanNodePtr source;
    ColumnSet columns;
  };

  PlanNodePtr standInFor(const PlanNodePtr& source, const ColumnSet& columns);

  std::vector<StandIn> standIns_;
};

}  // namespace nostos
