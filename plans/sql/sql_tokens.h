// SQL's names, keywords and durations, and the errors for what Nostos's SQL leaves out.
#pragma once

#include "plans/sql/query.h"

namespace nostos::sql {

/// Throws "`what` is not supported; `advice`".
[[noreturn]] void refuse(const Place& place, std::string_view what, std::string_view advice);

Literal textLiteral(std::string_view text, const Place& place);
Literal numberLiteral(std::string_view digits, const Place& place);
Literal trueLiteral(const Place& place);
Literal listLiteral(std::vector<Literal> items, const Place& place);

class SqlTokens : public Tokens {
 public:
  explicit SqlTokens(const Text& text) : Tokens(text, Language::Sql) {}

  /// In single quotes.
  bool isText(const Token& token) const { return spelling(token).starts_with('\''); }
  bool atText() const { return isText(next()); }
  Literal takeText(std::string_view what);

  /// A word that is not reserved, or anything in double quotes or backticks.
  bool atName() const;
  Name takeName(std::string_view what);
  /// Also takes a reserved word, where nothing else could stand.
  Name takeAnyName(std::string_view what);
  /// With the parts that Odysseus's names have, as in `nexmark:bid`.
  Name takeStreamName();
  /// `(a, b, c)`.
  std::vector<Name> takeNameList();
  /// `AS name`, a bare name, or nothing.
  std::string takeAlias();

  /// Takes both words, or neither.
  bool acceptBoth(std::string_view first, std::string_view second);

  /// `10 SECONDS`, `'10s'`, `INTERVAL '10' SECOND`, or a bare number of base units.
  Literal takeDuration();

  /// As failExpecting, but it names a clause that is not supported and spots a misspelt keyword.
  [[noreturn]] void failAtClause(std::string_view expected) const;

 private:
  /// A misspelt keyword is first taken for an alias.
  std::optional<Token> bareAlias_;
};

}  // namespace nostos::sql
