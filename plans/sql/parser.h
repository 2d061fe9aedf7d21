// Reads the parts of SQL statements.
#pragma once

#include <algorithm>

#include "plans/script/script_builder.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {

struct Parser {
  SqlTokens tokens;
  ScriptBuilder& builder;
  /// Whether the statement has syntax that asks for a database's answer, and so for final results.
  bool wantsFinal = false;
  /// Within MATCH_RECOGNIZE, where PREV, FIRST and the aggregates read the match.
  bool inPattern = false;
  bool hasBracketWindow = false;
  /// A few spellings, such as `log`, mean one thing in PQL and another in DuckDB.
  bool hasTwoMeanings = false;
  bool meansDuckdb = false;
  /// In this statement they begin a clause, and so are no alias without AS.
  std::vector<const char*> wordsAfterItem{};
  /// If set, an unknown function or type is noted here, and the reading goes on.
  std::vector<PlanError>* lacks = nullptr;

  /// Each error costs a search through the script.
  bool notesLacks() const {
    constexpr std::size_t kMostLacks = 64;
    return lacks != nullptr && lacks->size() < kMostLacks;
  }

  std::string takeAlias() {
    const auto isNext = [&](const char* word) { return tokens.at(word); };
    return std::ranges::any_of(wordsAfterItem, isNext) ? "" : tokens.takeAlias();
  }

  /// Asked at each such spelling.
  bool takesDuckdbMeaning() {
    hasTwoMeanings = true;
    return meansDuckdb;
  }
};

/// Whether SELECT or WITH comes next, after any opening brackets.
bool atQuery(SqlTokens tokens);
QueryPtr parseQuery(Parser& parser);
SelectItem parseItem(Parser& parser, Select& select);
/// Adds the subqueries that it meets to `select`.
Syntax parseValue(Parser& parser, Select& select);
/// A column's name, with what stands before its dots.
Syntax parseColumn(SqlTokens& tokens);
/// A function's call, from its name to the end of any FILTER and OVER.
Syntax parseCall(Parser& parser, Select& select);
/// From INTERVAL to its unit.
Syntax parseIntervalValue(SqlTokens& tokens);
/// The length of an interval that has no months.
Duration lengthOf(const Syntax& interval);
/// The items after ORDER BY.
std::vector<OrderItem> parseOrder(Parser& parser, Select& select);
/// A window's name, or its definition in brackets.
OverClause parseOver(Parser& parser, Select& select);
/// Once the named windows are known: makes each OVER's partition and order parts of its call.
Syntax withWindowParts(const Syntax& syntax, Select& select, ScriptBuilder& builder);
void parseFrom(Parser& parser, Select& select);
/// What follows MATCH_RECOGNIZE.
RowPattern parseRowPattern(Parser& parser);
/// Throws a PlanError if a clause that has `length` items may have no more.
void checkLength(std::size_t length, std::size_t most, std::string_view clause, const SqlTokens& tokens);
/// Of the items of one clause. Each becomes a column or an operator.
inline constexpr std::size_t kLongestList = 10'000;
/// From `[` to `]`. Nothing for [UNBOUNDED].
std::optional<WindowClause> parseWindow(SqlTokens& tokens);
/// `(name = value, ...)`.
std::vector<Argument> parseOptions(SqlTokens& tokens);

struct ColumnType {
  /// As a source's schema spells it.
  Name name;
  bool isDate = false;
  /// The s of DECIMAL(p, s).
  std::optional<Syntax> decimals{};
};
ColumnType parseType(Parser& parser);

}  // namespace nostos::sql
