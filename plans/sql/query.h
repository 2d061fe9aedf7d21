// A SELECT as it was written. Its expressions are already in PQL's terms, so CASE is eif and IN a chain of OR.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nostos/call.h"
#include "operators/expressions/syntax.h"

namespace nostos::sql {

inline bool isCall(const Syntax& syntax, std::string_view name) {
  return syntax.kind == Syntax::Kind::Function && syntax.name == name;
}
inline bool isAggregate(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Aggregate || syntax.kind == Syntax::Kind::DistinctAggregate;
}
/// EXISTS or IN.
inline bool isSubquery(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Exists || syntax.kind == Syntax::Kind::InSubquery;
}

struct Name {
  std::string text;
  Place place;
};

struct Query;
using QueryPtr = std::shared_ptr<const Query>;

struct WindowClause {
  enum class Kind : std::uint8_t { Range, Rows, Session };
  Kind kind = Kind::Range;
  Place place;
  Literal size;
  std::optional<Literal> slide;
  std::optional<Literal> advance;
  std::optional<Literal> timezone;
  std::optional<Literal> offset;
  std::vector<Syntax> partition;
};

struct FromItem {
  /// A stream's name, or a file's.
  Name name;
  bool isFile = false;
  std::vector<Argument> fileOptions;
  QueryPtr subquery;
  std::optional<WindowClause> window;
  std::string alias;

  /// How it joins the items before it.
  Place joinPlace;
  bool isLeftJoin = false;
  std::optional<Syntax> on;
  std::vector<Name> sharedColumns;
};

struct SelectItem {
  /// For `*` and `name.*`, a Name that holds just the part before the dot.
  Syntax expression;
  bool isStar = false;
  std::string alias;
  /// As it was spelt, which names the column if nothing else does.
  std::string text;
};

struct Select {
  Place place;
  bool isDistinct = false;
  std::vector<SelectItem> items;
  std::vector<FromItem> from;
  std::optional<Syntax> where;
  std::vector<Syntax> groupBy;
  bool groupsByAll = false;
  std::optional<Syntax> having;
  std::vector<QueryPtr> subqueries;
};

struct NamedQuery {
  Name name;
  /// New names for its columns, or none.
  std::vector<Name> columns;
  QueryPtr query;
};

/// An operand of a chain of set operations, and how it combines with those before it.
struct Operand {
  enum class Operation : std::uint8_t { Union, Intersect, Except };
  Operation operation = Operation::Union;
  bool keepsCopies = false;
  Place place;
  QueryPtr query;
};

/// It has either `select` or `operands`.
struct Query {
  std::vector<NamedQuery> with;
  std::optional<Select> select;
  std::vector<Operand> operands;
};

}  // namespace nostos::sql
