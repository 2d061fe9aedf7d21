// Functions that take values of any type: choices, tests for null, and conversions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nostos/text.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"
#include "operators/expressions/units.h"

namespace nostos {
namespace {

/// Fills each row of the result from the argument that `choose(row)` names.
template <class Choose>
void copyChosen(KernelRun& run, Choose choose) {
  const bool isText = run.result.type == Type::String;
  for (std::size_t row = 0; row < run.rows; ++row) {
    const std::size_t chosen = choose(row);
    const Column& from = *run.arguments[chosen];
    run.result.words[row] =
        isText ? detail::wordFor(ArgumentReader<std::string_view>(run, chosen)[row], run, row) : from.words[row];
    if (from.isNull(row)) run.result.setNull(row);
  }
}

void chooseByCondition(KernelRun& run) {
  const Column& condition = *run.arguments[0];
  if (run.result.type != Type::String && std::ranges::none_of(run.arguments, &Column::hasNulls)) {
    const auto choose = [](std::int64_t flag, std::int64_t a, std::int64_t b) { return b ^ ((a ^ b) & -flag); };
    using Words = ArgumentReader<std::int64_t>;
    return detail::runForRows(choose, run, Words(run, 0), Words(run, 1), Words(run, 2));
  }
  copyChosen(run, [&](std::size_t row) { return !condition.isNull(row) && condition.words[row] != 0 ? 1 : 2; });
}

void chooseFirstValue(KernelRun& run) {
  copyChosen(run, [&](std::size_t row) {
    std::size_t index = 0;
    while (index + 1 < run.arguments.size() && run.arguments[index]->isNull(row)) ++index;
    return index;
  });
}

template <class T>
void chooseExtreme(KernelRun& run, bool greatest) {
  copyChosen(run, [&](std::size_t row) {
    std::size_t best = 0;
    for (std::size_t index = 1; index < run.arguments.size(); ++index) {
      const T value = ArgumentReader<T>(run, index)[row];
      const T bestValue = ArgumentReader<T>(run, best)[row];
      if constexpr (std::is_same_v<T, double>) {
        if (std::isnan(value)) return index;
      }
      if (greatest ? value > bestValue : value < bestValue) best = index;
    }
    return best;
  });
}

ExpressionPtr bindExtreme(const FunctionCall& call, bool greatest) {
  call.expectArguments(2, kMostExpressionTerms);
  const Type type = call.commonType(0);
  auto* choose = type == Type::String   ? chooseExtreme<std::string_view>
                 : type == Type::Double ? chooseExtreme<double>
                                        : chooseExtreme<std::int64_t>;
  return call.result({.run = [=](KernelRun& run) { choose(run, greatest); }}, type, call.commonArguments(0));
}

ExpressionPtr bindNullTest(const FunctionCall& call, bool wanted) {
  call.expectArguments(1, 1);
  const auto test = [wanted](KernelRun& run) {
    for (std::size_t row = 0; row < run.rows; ++row) run.result.words[row] = run.arguments[0]->isNull(row) == wanted;
  };
  return call.result({.run = test, .readsNulls = true}, Type::Boolean, call.arguments);
}

void addConversion(Catalogue& catalogue, Type type, std::string help) {
  addFunction(catalogue, fmt::format("to{}(x)", typeName(type)), std::move(help), [type](const FunctionCall& call) {
    call.expectArguments(1, 1);
    if (!isConvertible(call.type(0), type)) {
      call.fail(0, fmt::format("a {} cannot become a {}", typeName(call.type(0)), typeName(type)));
    }
    return writtenConversion(call.arguments[0], type, call.unit);
  });
}

}  // namespace

void addValueFunctions(Catalogue& catalogue) {
  addFunction(catalogue, "eif(condition, a, b)", "a where the condition is true; b where it is false or null.",
              [](const FunctionCall& call) {
                call.expectArguments(3, 3);
                std::vector<ExpressionPtr> operands = call.commonArguments(1);
                operands.insert(operands.begin(), call.argument(0, Type::Boolean));
                return call.result({.run = chooseByCondition, .readsNulls = true}, call.commonType(1), operands);
              });
  addFunction(catalogue, "coalesce(a, b, ...)", "The first argument that is not null.", [](const FunctionCall& call) {
    call.expectArguments(1, kMostExpressionTerms);
    return call.result({.run = chooseFirstValue, .readsNulls = true}, call.commonType(0), call.commonArguments(0));
  });
  addFunction(catalogue, "min(a, b, ...)", "The smallest argument.",
              [](const FunctionCall& call) { return bindExtreme(call, false); });
  addFunction(catalogue, "max(a, b, ...)", "The greatest argument.",
              [](const FunctionCall& call) { return bindExtreme(call, true); });
  addFunction(catalogue, "isNull(x)", "Whether x is null. Also written x IS NULL.",
              [](const FunctionCall& call) { return bindNullTest(call, true); });
  addFunction(catalogue, "isNotNull(x)", "Whether x has a value.",
              [](const FunctionCall& call) { return bindNullTest(call, false); });

  addFunction(catalogue, "differs(a, b)", "a != b, except that NaN does not differ from NaN.",
              [](const FunctionCall& call) {
                call.expectArguments(2, 2);
                return bindOperator(call);
              });
  addFunction(catalogue, "duration(text)",
              "A length of time such as '90s', which keeps its meaning under any base unit.",
              [](const FunctionCall& call) {
                call.expectArguments(1, 1);
                const std::optional<Duration> length = parseDuration(call.constantText(0).value_or(""), call.unit);
                if (!length) call.fail(0, "expected a constant such as '90s' or '5 minutes'");
                return durationExpression(*length, call.unit);
              });

  addFunction(
      catalogue, "atMostOneRow(count)",
      "True, but a count above 1 stops the run, as a subquery that stands for a value must.",
      [](const FunctionCall& call) {
        call.expectArguments(1, 1);
        if (columnsOf(*call.arguments[0]).empty()) call.fail(0, "expected a count of rows, not a constant");
        return call.result(kernelFor([place = call.place.toString()](std::int64_t count) {
          if (count > 1)
            throw DataError(fmt::format("{}: this subquery stands for one value, but gives {} rows", place, count));
          return true;
        }));
      });

  addConversion(catalogue, Type::Boolean, "Whether a number is not zero, or the truth value that a string spells.");
  addConversion(catalogue, Type::Long, "A number without its fraction, or a Timestamp in base units.");
  addConversion(catalogue, Type::Double, "x as a Double; a Timestamp counts base units.");
  addConversion(catalogue, Type::String, "x as text; a Timestamp in ISO 8601.");
  addConversion(catalogue, Type::Timestamp, "The time that ISO 8601 text or a count of base units names.");
  addAlias(catalogue, "toInteger", "toLong");
  addAlias(catalogue, "toFloat", "toDouble");
}

}  // namespace nostos
