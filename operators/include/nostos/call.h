// One use of an operator in a script, as its catalogue entry sees it when it builds the logical node.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/plan_node.h"

namespace nostos {

class Catalogue;
struct Syntax;

/// A parameter's value. Each reader throws a PlanError at the value if it is of another kind.
struct Literal {
  enum class Kind : std::uint8_t { Number, Boolean, String, List, Map };
  Kind kind = Kind::String;
  Place place;
  /// A number's or Boolean's spelling, or a string without its quotes and escapes.
  Text text{};
  /// A list's items. A map has a list of two, key and value, for each entry.
  std::vector<Literal> items{};
  /// Where the readers below note what they made of it. A checkpoint knows an operator by that, not by the spelling.
  std::shared_ptr<std::optional<std::string>> meaning{};
  /// An expression that its language has parsed already. Then `text` is only what `explain` shows.
  std::shared_ptr<const Syntax> syntax{};

  /// Any single value's text.
  const std::string& asString() const;
  /// The same for a name that only labels a result, so that changing it keeps the operator's saved state.
  const std::string& asName() const;
  /// These three read quoted values too.
  bool asBoolean() const;
  std::int64_t asInteger() const;
  double asNumber() const;
  /// A bare number of `unit`, `[5, 'SECONDS']` or `'5 seconds'`. It may be negative.
  Duration asDuration(Duration unit) const;
  /// The position of this word among `choices`, ignoring case.
  std::size_t asChoice(const std::vector<std::string>& choices) const;
  /// A list's or map's items. A single value counts as a list of one.
  std::vector<Literal> asList() const;

  /// For a value that the operator parses itself: a text that is equal for all spellings of the same thing.
  void means(std::string canonical) const;

  /// As it would be written in PQL.
  std::string toString() const;
  [[noreturn]] void fail(const std::string& cause) const;
};

struct Argument {
  std::string name;
  Place place;
  Literal value;
};

struct Call {
  const Catalogue& catalogue;
  /// The operator's name in the catalogue.
  std::string kind;
  Place place;
  /// The name that the enclosing statement declares.
  std::string statementName;
  std::vector<Argument> arguments;
  std::vector<Stream> inputs;
  /// If set, gives the bytes of the InferredReading with that key, if the run resumes one.
  std::function<std::optional<std::string>(const std::string& key)> recall{};
  /// Whether only final results are wanted, as by `--final`.
  bool final = false;
  /// The format of the checkpoint that the run resumes, or zero.
  std::uint32_t resumedFormat = 0;
  /// Set by a policy, for the files that a call finds by itself: imports, and what a pattern matches. A source may
  /// keep it and ask from any thread.
  std::function<bool(const std::string& path)> mayRead{};
  /// If set, whether the script has this word anywhere. A source adds a column such as `_topic` only then.
  std::function<bool(const std::string& word)> isMentioned{};

  const StreamInfo& input(std::size_t index = 0) const { return inputs[index].info; }

  /// Null if absent. Names ignore case.
  const Literal* find(std::string_view name) const;
  const Literal& get(std::string_view name) const;
  bool flag(std::string_view name, bool fallback) const;
  std::int64_t positiveInteger(std::string_view name) const;
  /// In the first input's unit. Zero if absent, and never negative.
  Duration duration(std::string_view name) const;
  Duration positiveDuration(std::string_view name) const;
  /// The positions in an input of the columns that a parameter lists. None if it is absent.
  std::vector<std::size_t> columns(std::string_view name, std::size_t inputIndex = 0) const;
  /// A typed expression over `schema`, in the first input's unit.
  ExpressionPtr expression(const Literal& text, const Schema& schema) const;
  ExpressionPtr predicate(const Literal& text, const Schema& schema) const;

  /// A node with this call's names and inputs, and one output like the first input.
  PlanNode node() const;
  [[noreturn]] void fail(const std::string& cause) const;
};

/// The position of the column `name` or `qualifier.name`. The error names the nearest one.
std::size_t findColumn(const Schema& schema, std::string_view name, const Place& place);
std::size_t findColumn(const Schema& schema, const Literal& name);

}  // namespace nostos
