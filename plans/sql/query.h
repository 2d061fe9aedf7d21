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
inline bool isOver(const Syntax& syntax) { return syntax.kind == Syntax::Kind::Over; }
inline bool isRanking(const Syntax& over) {
  return over.name == "ROW_NUMBER" || over.name == "RANK" || over.name == "DENSE_RANK";
}
inline bool isName(const Syntax& syntax) { return syntax.kind == Syntax::Kind::Name; }
inline bool isScalarSubquery(const Syntax& syntax) { return syntax.kind == Syntax::Kind::ScalarSubquery; }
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

struct OrderItem {
  Syntax value;
  bool descending = false;
  bool nullsFirst = false;
};

/// What stands after OVER, or after a name in WINDOW. A call with OVER has its own arguments, then the partition, then
/// the order as its parts, so that whatever rewrites expressions reaches them all.
struct OverClause {
  /// The named window that it builds on.
  std::optional<Name> base{};
  std::vector<Syntax> partition{};
  std::vector<OrderItem> order{};
  std::optional<Literal> frame{};
  /// For LAG and LEAD: what follows the name in OVER's entry.
  std::vector<Literal> shift{};
};

/// Flink's TUMBLE, HOP and SESSION.
struct TableWindow {
  enum class Kind : std::uint8_t { Tumble, Hop, Session };
  Kind kind = Kind::Tumble;
  Place place;
  Syntax time{};
  std::vector<Syntax> partition{};
  /// For HOP the slide, and then the size or gap and any offset.
  std::vector<Duration> lengths{};
};

struct RowPattern {
  Place place;
  std::vector<Syntax> partition{};
  std::vector<OrderItem> order{};
  std::vector<std::pair<Name, Syntax>> measures{};
  std::vector<std::pair<Name, Syntax>> conditions{};
  /// MATCHRECOGNIZE's parameters that hold no expression.
  std::vector<std::pair<std::string, Literal>> settings{};
};

/// A call of time_bucket_gapfill.
struct GapFilling {
  Place place;
  /// As for time_bucket.
  std::vector<Syntax> arguments;
  std::optional<Syntax> from{};
  std::optional<Syntax> until{};
};

enum class JoinKind : std::uint8_t { Inner, Left, Right, Full };

struct FromItem {
  /// A stream's name, or a file's.
  Name name;
  bool isFile = false;
  std::vector<Argument> fileOptions;
  QueryPtr subquery;
  std::optional<WindowClause> window;
  std::optional<TableWindow> tableWindow;
  std::optional<RowPattern> pattern;
  std::string alias;

  /// How it joins the items before it.
  Place joinPlace;
  JoinKind join = JoinKind::Inner;
  bool isAsOf = false;
  std::optional<Syntax> on;
  std::vector<Name> sharedColumns;
};

struct SelectItem {
  /// For `*` and `name.*`, a Name that holds just the part before the dot.
  Syntax expression;
  bool isStar = false;
  std::vector<Name> excluded{};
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
  /// From GROUP BY TUMBLE(...) and its like.
  std::optional<TableWindow> groupWindow;
  std::optional<GapFilling> gapFilling;
  /// One for each call with OVER.
  std::vector<OverClause> overs;
  std::vector<std::pair<Name, OverClause>> windows;
  std::optional<Syntax> qualify;
  /// With `ordersByAll`, the one item only gives the direction.
  std::vector<OrderItem> orderBy;
  bool ordersByAll = false;
  std::optional<Literal> limit;
  std::optional<Literal> offset;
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
