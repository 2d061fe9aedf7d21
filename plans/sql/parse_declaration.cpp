// The types of columns, and the options of sources and sinks.
#include <algorithm>
#include <array>

#include "nostos/text.h"
#include "plans/sql/parser.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kMostOptions = 1000;

constexpr std::array<std::pair<std::string_view, std::string_view>, 27> kTypes{{
    {"BOOLEAN", "Boolean"},
    {"BOOL", "Boolean"},
    {"INTEGER", "Integer"},
    {"INT", "Integer"},
    {"SMALLINT", "Integer"},
    {"TINYINT", "Integer"},
    {"SHORT", "Integer"},
    {"BYTE", "Integer"},
    {"BIGINT", "Long"},
    {"LONG", "Long"},
    {"DOUBLE", "Double"},
    {"FLOAT", "Double"},
    {"REAL", "Double"},
    {"DECIMAL", "Double"},
    {"NUMERIC", "Double"},
    {"VARCHAR", "String"},
    {"CHAR", "String"},
    {"TEXT", "String"},
    {"STRING", "String"},
    {"TIMESTAMP", "Timestamp"},
    {"TIMESTAMPTZ", "Timestamp"},
    {"DATETIME", "Timestamp"},
    {"DATE", "Timestamp"},
    {"STARTTIMESTAMP", "StartTimestamp"},
    {"STARTTIMESTAMPSTRING", "StartTimestamp"},
    {"ENDTIMESTAMP", "EndTimestamp"},
    {"ENDTIMESTAMPSTRING", "EndTimestamp"},
}};

Literal parseOptionValue(SqlTokens& tokens) {
  const Place place = tokens.place();
  if (tokens.at(Token::Kind::String)) {
    const Literal value{.place = place, .text = tokens.unquoted(tokens.take())};
    // SQL's strings have no escapes, and a tab is hard to type.
    return value.asString() == "\\t" ? textLiteral("\t", place) : value;
  }
  if (tokens.accept("[")) {
    // Names, or PQL's spelling of a duration.
    std::vector<Literal> items;
    while (!tokens.accept("]")) {
      if (!items.empty()) tokens.expect(",");
      items.push_back(tokens.at(Token::Kind::Number) ? tokens.takeDuration() : tokens.takeText("a value in quotes"));
    }
    return listLiteral(std::move(items), place);
  }
  if (tokens.accept("NULL")) return textLiteral("", place);
  const bool isNumber = tokens.at(Token::Kind::Number);
  if (tokens.at("INTERVAL") || (isNumber && tokens.afterNext().kind == Token::Kind::Word)) return tokens.takeDuration();
  if (!isNumber && !tokens.at(Token::Kind::Word)) tokens.failExpecting("a value");
  const bool isBoolean = tokens.at("TRUE") || tokens.at("FALSE");
  Literal value = textLiteral(tokens.spelling(tokens.take()), place);
  value.kind = isNumber ? Literal::Kind::Number : isBoolean ? Literal::Kind::Boolean : Literal::Kind::String;
  return value;
}

}  // namespace

ColumnType parseType(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  const Place place = tokens.place();
  const std::string word = tokens.takeWord("a type");
  const auto* found = std::ranges::find_if(kTypes, [&](const auto& type) { return sameName(type.first, word); });
  if (found == kTypes.end()) {
    std::vector<std::string> names;
    names.reserve(kTypes.size());
    for (const auto& type : kTypes) names.emplace_back(type.first);
    if (!parser.notesLacks()) throw PlanError(place, unknownName("type", word, names));
    parser.lacks->emplace_back(place, unknownName("type", word, {}));
    found = kTypes.begin();
  }
  ColumnType type{{std::string(found->second), place}, found->first == "DATE"};
  if (found->first == "DOUBLE") tokens.accept("PRECISION");
  if (!tokens.accept("(")) return type;
  const auto number = [&] {
    if (!tokens.at(Token::Kind::Number)) tokens.failExpecting("a number");
    return parseNumber(tokens, tokens.place(), "");
  };
  number();
  if (tokens.accept(",")) type.decimals = number();
  tokens.expect(")");
  return type;
}

std::vector<Argument> parseOptions(SqlTokens& tokens) {
  std::vector<Argument> options;
  tokens.expect("(");
  while (!tokens.accept(")")) {
    Argument option{.place = tokens.place()};
    if (options.size() == kMostOptions) throw PlanError(option.place, "there are too many options");
    option.name = tokens.atText() ? tokens.takeText("").asString() : tokens.takeAnyName("an option's name").text;
    while (tokens.accept(".")) option.name += "." + tokens.takeWord("the rest of the name");
    if (sameName(option.name, "path") || sameName(option.name, "file")) option.name = "filename";
    if (sameName(option.name, "format")) option.name = "protocol";
    // Odysseus writes 'name' 'value'.
    if (!tokens.atText()) tokens.expect("=");
    option.value = parseOptionValue(tokens);
    options.push_back(std::move(option));
    if (!tokens.at(")") && !tokens.accept(",")) tokens.failExpecting("',' or ')'");
  }
  return options;
}

}  // namespace nostos::sql
