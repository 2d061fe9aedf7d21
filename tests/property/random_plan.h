// A random plan over random inputs, with the definition of each of its statements.
#pragma once

#include "tests/property/random_expression.h"

namespace nostos::naive {

using Inputs = std::vector<Rows>;

struct Statement {
  /// What stands after `name =`. Empty for a source.
  std::string call;
  Schema schema;
  std::vector<std::size_t> inputs;
  /// The right output, given the outputs of `inputs`.
  std::function<Rows(const Inputs&)> define;
  Precision precision = Precision::Order;

  std::string name{};
  /// A source's rows. Otherwise what `define` gives, which shows how large the stream is.
  Rows rows{};
  /// The last timestamp of the sources that it reads.
  Time lastSourceTime = kBeginning;
  bool isTable = false;
};

/// Operators read streams that have the columns ts, k, v and x, and each is followed by what restores those.
class RandomPlan {
 public:
  enum class Focus : std::uint8_t { AllOperators, Patterns };

  RandomPlan(std::uint64_t seed, Focus focus);

  const std::vector<Statement>& statements() const { return statements_; }
  std::string script() const;
  /// Appends to each source a copy of its rows, later in time and with some awkward doubles. Only the sources' `rows`
  /// stay true.
  void doubleInput(bool newKeys);

 private:
  static constexpr std::size_t kTs = 0;
  static constexpr std::size_t kK = 1;
  static constexpr std::size_t kV = 2;
  static constexpr std::size_t kX = 3;

  /// Appends the names of `inputs` and the closing bracket to `statement.call`.
  std::size_t add(Statement statement);
  std::size_t addUnary(const std::string& call, std::size_t input, const std::function<Rows(const Rows&)>& define);
  std::size_t addRelational(const std::string& call, Schema schema, std::vector<std::size_t> inputs,
                            const std::function<Bag(const std::vector<Bag>&)>& define);
  std::size_t anyStream();
  /// Random columns to group by, and the parameter that names them, with a comma after it.
  std::pair<Columns, std::string> grouping(std::string_view parameter, std::string_view prefix = "");
  Term term(std::size_t stream, Type type) { return randomTerm(dice_, statements_[stream].schema, type, 2); }
  Duration milliseconds(std::int64_t low, std::int64_t high) { return dice_.between(low, high) * kMillisecond; }

  std::size_t addSource(bool isTable);
  std::size_t addOperator();
  std::size_t addSelect(std::size_t input);
  std::size_t addMap(std::size_t input);
  std::size_t addRenamed(std::size_t input);
  std::size_t addRowOperator(std::size_t input);
  std::size_t addRestamping(std::size_t input);
  std::size_t addAlignedWindow(std::size_t input, Duration size, Duration slide);
  std::size_t addWindow(std::size_t input);
  std::size_t addAggregate(std::size_t input);
  std::size_t addJoin(std::size_t left, std::size_t right);
  std::size_t addBagOperator(std::size_t first, std::size_t second);
  std::size_t addPattern();

  Dice dice_;
  std::vector<Statement> statements_;
  /// The statements that have the usual columns and few enough rows.
  std::vector<std::size_t> usable_;
};

}  // namespace nostos::naive
