// What AGGREGATE's binder hands to its physical forms.
#pragma once

#include <optional>

#include "nostos/aggregate.h"
#include "nostos/catalogue.h"
#include "operators/state/exchange.h"

namespace nostos {

inline constexpr std::string_view kTimeWeightedMean = "TIMEAVG";

struct Aggregation {
  /// Already converted. None for COUNT(*).
  std::vector<ExpressionPtr> arguments;
  std::function<std::unique_ptr<Accumulator>()> make;
  /// The function's name in lower case.
  std::string function{};
};

struct AggregatePlan {
  Schema input;
  /// The group columns, then one for each aggregation.
  Schema output;
  std::vector<std::size_t> groupBy;
  std::vector<Aggregation> aggregations;
  EndShape ends;
  /// For tumbling windows: how long after its last window with rows a group still reports. kInfinity is for as long
  /// as there is input.
  Duration lingers = 0;
  /// For a table without groups: it gives a row even if it has none.
  bool evenIfEmpty = false;
};

/// Splits by its groups whichever form `make` builds for the columns that it is to give.
KeySplit splitByGroups(const AggregatePlan& plan, const ColumnUse& use,
                       std::function<std::unique_ptr<Operator>(const ColumnSet&)> make);

/// The `makeOperator` of an AGGREGATE, from which a faster form can be derived.
struct AggregateMaker {
  AggregatePlan plan;
  std::unique_ptr<Operator> operator()(const ColumnUse& use) const;
};

/// One partial result for each group, for rows that all leave together.
std::unique_ptr<Operator> makeTumblingAggregate(const AggregatePlan& plan, const ColumnSet& used);
bool leavesInOrder(const AggregatePlan& plan);
/// Two stacks for each group where its rows leave in order, and otherwise a tree.
std::unique_ptr<Operator> makeSlidingAggregate(const AggregatePlan& plan, const ColumnSet& used);

void addAggregateFunctions(Catalogue& catalogue);
/// VAR, STDDEV, COV, CORR, SLOPE and INTERCEPT.
void addMomentFunctions(Catalogue& catalogue);
/// ARG_MAX and ARG_MIN.
void addArgumentFunctions(Catalogue& catalogue);
/// Those that depend on the order of their rows, such as INCREASE. The second gives nothing for another name.
void addSeriesFunctions(Catalogue& catalogue);
std::optional<BoundAggregate> bindSeriesFunction(std::string_view name);
/// The same for those that count each distinct value, such as MODE.
void addCountingFunctions(Catalogue& catalogue);
std::optional<BoundAggregate> bindCountingFunction(std::string_view name, std::span<const Type> types, bool tumbling);

/// `percent` is from 0 to 100. Takes a Double.
std::unique_ptr<Accumulator> makePercentile(double percent, bool tumbling);

/// Takes a Timestamp and a Double. It reads the end of the window from each Emit step, where `first` and `second` are
/// its halves, and carries a group's last value on until an Expire step.
std::unique_ptr<Accumulator> makeTimeWeightedMean();

}  // namespace nostos
