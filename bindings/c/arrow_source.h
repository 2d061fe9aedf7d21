// The operators through which a plan reads an ArrowTable.
#pragma once

#include "bindings/c/arrow_table.h"
#include "nostos/query.h"

namespace nostos::c {

/// The operator that reads a host's table.
inline constexpr const char* kArrowTableKind = "ARROW";

/// `locator` is the parameter whose value `find` gets.
OperatorSpec arrowSourceSpec(const std::string& name, const std::string& locator,
                             std::function<std::shared_ptr<ArrowTable>(const Literal&)> find);

struct ArrowInput {
  std::shared_ptr<const ArrowTable> table;
  Schema schema;
  std::optional<std::size_t> time;
  Duration unit;
  ColumnSet read;
};

/// By the sources' names. Throws PlanError if the query reads a column of a type that Nostos lacks.
std::map<std::string, ArrowInput> arrowInputsOf(const PreparedQuery& query);

}  // namespace nostos::c
