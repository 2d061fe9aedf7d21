// Writes a plan from typed C++ calls, so that names, durations and text need no quoting by hand.
#pragma once

#include <chrono>
#include <concepts>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "nostos/types.h"

namespace nostos {

/// The value of an operator's parameter.
class Setting {
 public:
  Setting(std::string_view text);
  Setting(const std::string& text) : Setting(std::string_view(text)) {}
  Setting(const char* text) : Setting(std::string_view(text)) {}
  Setting(bool flag) : pql_(flag ? "true" : "false") {}
  template <std::integral Integer>
  Setting(Integer number) : pql_(std::to_string(number)) {}
  Setting(double number);
  template <class Count, class Period>
  Setting(std::chrono::duration<Count, Period> duration)
      : Setting(list({std::chrono::duration_cast<std::chrono::nanoseconds>(duration).count(), "NANOSECONDS"})) {}
  Setting(const std::vector<std::string>& names) : Setting(list(std::vector<Setting>(names.begin(), names.end()))) {}
  static Setting list(const std::vector<Setting>& items);

  const std::string& pql() const { return pql_; }

 private:
  Setting() = default;
  std::string pql_;
};

using Settings = std::vector<std::pair<std::string, Setting>>;

/// A value as a constant in an expression, safe whatever text it holds: `"host = " + constant(name)`.
std::string constant(const Value& value);

class StreamBuilder {
 public:
  struct Computed {
    std::string expression;
    std::string name;
  };
  struct Aggregated {
    std::string function;
    std::string column;
    std::string name;
  };
  using Names = std::vector<std::string>;

  StreamBuilder select(const std::string& predicate) const;
  StreamBuilder project(const Names& columns) const;
  StreamBuilder map(const std::vector<Computed>& columns, bool keepInput = false) const;
  StreamBuilder slidingWindow(std::chrono::nanoseconds size) const;
  StreamBuilder tumblingWindow(std::chrono::nanoseconds size) const;
  StreamBuilder lastRows(std::size_t count, const Names& partition = {}) const;
  StreamBuilder aggregate(const std::vector<Aggregated>& functions, const Names& groupBy = {}) const;
  StreamBuilder join(const StreamBuilder& right, const std::string& predicate) const;
  StreamBuilder timeout(std::chrono::nanoseconds after, const Names& groupBy = {}) const;
  /// Any operator of the catalogue, with this stream as its first input.
  StreamBuilder apply(const std::string& op, const Settings& settings = {},
                      const std::vector<StreamBuilder>& more = {}) const;
  StreamBuilder port(std::size_t port) const;

  /// Gives the stream a name for `name.column`, for later queries and for its results.
  StreamBuilder named(const std::string& name) const;

 private:
  friend class PlanBuilder;
  struct Statement;
  using Statements = std::shared_ptr<std::vector<Statement>>;

  StreamBuilder(Statements statements, std::size_t index) : statements_(std::move(statements)), index_(index) {}
  static StreamBuilder add(const Statements& statements, const std::string& op, const Settings& settings,
                           const std::vector<StreamBuilder>& inputs);

  Statements statements_;
  std::size_t index_;
  std::size_t port_ = 0;
};

class PlanBuilder {
 public:
  PlanBuilder();

  /// An INPUT. The column `time`, if named, is a Timestamp and gives each row its start.
  StreamBuilder input(const std::string& name, const Schema& schema, const std::string& time,
                      Settings settings = {}) const;
  /// Any source of the catalogue.
  StreamBuilder source(const std::string& op, const Settings& settings) const;
  /// A stream that an earlier query named.
  StreamBuilder stream(const std::string& name) const;

  /// The script, for Query::plan.
  std::string text() const;

 private:
  StreamBuilder::Statements statements_;
};

}  // namespace nostos
