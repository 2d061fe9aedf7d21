// Scalar functions that expressions can call.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nostos/plan_node.h"

namespace nostos {

struct FunctionCall;

struct FunctionSpec {
  std::string name;
  /// For the reader: "round(x, digits)".
  std::string signature;
  std::string help;
  /// Checks the arguments of one call and picks the code for their types.
  std::function<ExpressionPtr(const FunctionCall&)> bind;
};

namespace detail {

/// One run of a function over whole columns. `result` has `rows` words, and is null where an argument is.
struct KernelRun {
  std::span<const Column* const> arguments;
  std::size_t rows;
  Column& result;
  std::size_t failures = 0;

  /// Makes a row null and counts it, unless it is null already.
  void fail(std::size_t row) {
    if (!result.isNull(row)) ++failures;
    result.setNull(row);
  }
};

struct TypedKernel {
  Type result;
  std::vector<Type> parameters;
  std::function<void(KernelRun&)> run;
};

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
constexpr Type typeFor() {
  if constexpr (kIsOptional<T>) {
    return typeFor<typename T::value_type>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::is_same_v<T, bool> ? Type::Boolean : std::is_integral_v<T> ? Type::Long : Type::Double;
  } else {
    static_assert(std::is_same_v<T, Timestamp> || std::is_convertible_v<T, std::string_view>);
    return std::is_same_v<T, Timestamp> ? Type::Timestamp : Type::String;
  }
}

template <class T>
class ArgumentReader {
 public:
  ArgumentReader(const KernelRun& run, std::size_t index)
      : column_(*run.arguments[index]), words_(column_.words.data()), constant_(column_.size() < run.rows) {}

  T operator[](std::size_t row) const {
    // A constant string is stored once, not once for each row.
    if constexpr (typeFor<T>() == Type::String) {
      return T(column_.text(constant_ ? 0 : row));
    } else if constexpr (typeFor<T>() == Type::Double) {
      return static_cast<T>(std::bit_cast<double>(words_[row]));
    } else {
      return static_cast<T>(words_[row]);
    }
  }

 private:
  const Column& column_;
  const std::int64_t* words_;
  bool constant_;
};

template <class T>
std::int64_t wordFor(const T& value, KernelRun& run, std::size_t row) {
  if constexpr (kIsOptional<T>) {
    if (value) return wordFor(*value, run, row);
    run.fail(row);
    return static_cast<std::int64_t>(run.result.chars.size());
  } else if constexpr (typeFor<T>() == Type::String) {
    const std::string_view text = value;
    run.result.chars.append(text.data(), text.size());
    return static_cast<std::int64_t>(run.result.chars.size());
  } else if constexpr (typeFor<T>() == Type::Double) {
    return std::bit_cast<std::int64_t>(static_cast<double>(value));
  } else if constexpr (typeFor<T>() == Type::Timestamp) {
    return value.nanoseconds;
  } else {
    return static_cast<std::int64_t>(value);
  }
}

template <class Callable, class... Readers>
void runForRows(const Callable& callable, KernelRun& run, const Readers... readers) {
  std::int64_t* __restrict out = run.result.words.data();
  const std::size_t rows = run.rows;
  if (!run.result.hasNulls()) {
    for (std::size_t row = 0; row < rows; ++row) out[row] = wordFor(callable(readers[row]...), run, row);
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    out[row] = run.result.nulls[row] != 0 ? static_cast<std::int64_t>(run.result.chars.size())
                                          : wordFor(callable(readers[row]...), run, row);
  }
}

template <class Callable, class Result, class... Parameters, std::size_t... kIndex>
TypedKernel kernelFor(Callable callable, std::function<Result(Parameters...)>* /*signature*/,
                      std::index_sequence<kIndex...> /*indices*/) {
  return {typeFor<std::decay_t<Result>>(),
          {typeFor<std::decay_t<Parameters>>()...},
          [callable = std::move(callable)](KernelRun& run) {
            runForRows(callable, run, ArgumentReader<std::decay_t<Parameters>>(run, kIndex)...);
          }};
}

template <class Result, class... Parameters>
std::index_sequence_for<Parameters...> indicesFor(std::function<Result(Parameters...)>* /*signature*/) {
  return {};
}

/// Wraps a function of single values in a loop over columns.
template <class Callable>
TypedKernel kernelFor(Callable callable) {
  decltype(std::function{callable})* signature = nullptr;
  return kernelFor(std::move(callable), signature, indicesFor(signature));
}

FunctionSpec functionFor(std::string name, std::string help, TypedKernel kernel);

}  // namespace detail

/// `catalogue.add(makeFunction("celsius", "From Fahrenheit.", [](double f) { return (f - 32) / 1.8; }))`.
///
/// Parameters and result may be bool, std::int64_t, double, Timestamp, std::string_view or std::string. A null argument
/// gives null without a call, and so does an empty std::optional as the result. Several threads may call it at once,
/// and the same arguments must always give the same result.
template <class Callable>
FunctionSpec makeFunction(std::string name, std::string help, Callable callable) {
  return detail::functionFor(std::move(name), std::move(help), detail::kernelFor(std::move(callable)));
}

}  // namespace nostos
