// Makes the calls of PQL operators that a SQL statement stands for.
#pragma once

#include "plans/script/script_builder.h"
#include "plans/sql/columns.h"
#include "plans/sql/query.h"

namespace nostos::sql {

using Parameters = std::vector<std::pair<std::string, Literal>>;

/// A computed column.
struct Computed {
  Syntax expression;
  std::string name;
};

class Steps {
 public:
  Steps(ScriptBuilder& builder, std::string statement) : builder_(builder), statement_(std::move(statement)) {}

  ScriptBuilder& builder() const { return builder_; }

  Stream call(std::string kind, const Place& place, std::vector<Argument> arguments, std::vector<Stream> inputs) const;
  Stream apply(std::string kind, const Place& place, Parameters parameters, std::vector<Stream> inputs) const;

  /// These three give the input itself where the step would change nothing.
  Stream filter(const Stream& input, std::vector<Syntax> terms) const;
  Stream map(const Stream& input, const std::vector<Computed>& columns, bool keepsInput) const;
  Stream rename(const Stream& input, const std::vector<std::string>& names, const Place& place) const;

  /// The same rows without their ends, as a database would see them.
  Stream withoutEnds(const Stream& input, const Place& place) const;
  Stream finalRowsOf(const Stream& input, const Place& place) const {
    return builder_.finalRowsOf(input, place, statement_);
  }
  /// Makes each value a column's name, and appends columns for those that were none.
  Stream withColumnsFor(const Stream& input, const std::vector<Syntax*>& values, FieldNames& fields) const;

 private:
  ScriptBuilder& builder_;
  std::string statement_;
};

Literal namesLiteral(const std::vector<std::string>& names, const Place& place);
/// These two take columns' names.
Literal columnsLiteral(std::span<const Syntax> columns, const Place& place);
Literal orderLiteral(const std::vector<OrderItem>& order, const Place& place);
/// The arguments of an entry of AGGREGATE or OVER.
Literal argumentsLiteral(const std::string& function, std::span<const Syntax> arguments, const Stream& input,
                         const Place& place);
/// A copy of each column.
std::vector<Computed> columnsOf(const Stream& stream, const Place& place);
std::optional<ColumnTime> timeOf(const Stream& stream, const std::string& field);

}  // namespace nostos::sql
