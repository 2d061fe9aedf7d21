#include "plans/script/pql_parser.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "nostos/text.h"
#include "operators/expressions/tokens.h"
#include "plans/script/lacks.h"
#include "plans/script/odysseus.h"

namespace nostos {
namespace {

/// In the parameters of one statement. A parsed value takes far more memory than its text.
constexpr std::size_t kMostValues = 100'000;

bool beginsSql(std::string_view word) {
  return sameName(word, "select") || sameName(word, "create") || sameName(word, "with");
}

class PqlParser {
 public:
  /// With `lacks` it binds nothing, and only looks for those.
  PqlParser(const Text& query, ScriptBuilder& builder, std::vector<PlanError>* lacks = nullptr)
      : tokens_(query), builder_(builder), lacks_(lacks) {}

  void parse() {
    while (!tokens_.at(Token::Kind::End)) {
      const Place place = tokens_.place();
      statementName_ = streamName("a statement such as name = OPERATOR(...)");
      values_ = 0;
      const bool isView = tokens_.accept(":=") || tokens_.accept("::=");
      if (!isView && !tokens_.at("=") && beginsSql(statementName_)) {
        throw PlanError(place, "this looks like SQL; put #PARSER SQL above it, or end the file's name in .sql");
      }
      if (!isView) tokens_.expect("=");
      const Stream value = stream();
      if (lacks_ == nullptr) builder_.declare(statementName_, place, value, isView);
      tokens_.accept(";");
    }
  }

 private:
  /// Odysseus scripts have names such as `nexmark:bid` and `System.plant`.
  std::string streamName(std::string_view what) {
    std::string name = tokens_.takeWord(what);
    while (tokens_.at(":") || tokens_.at(".")) {
      name += tokens_.spelling(tokens_.take());
      name += tokens_.takeWord("the rest of the name");
    }
    return name;
  }

  Stream stream() {
    std::size_t port = 0;
    if (tokens_.at(Token::Kind::Number)) {
      if (!tokens_.followedBy(":") || !absl::SimpleAtoi(std::string(tokens_.spelling(tokens_.next())), &port)) {
        tokens_.failExpecting("a stream or an operator");
      }
      tokens_.take();
      tokens_.take();
    }
    const Place place = tokens_.place();
    const std::string name = streamName("a stream or an operator");
    if (lacks_ == nullptr) {
      return tokens_.at("(") ? odysseus::bind(call(name, place), port, builder_)
                             : builder_.read(odysseus::nameInScope(name, builder_), port, place);
    }
    if (tokens_.at("(")) findLacks(call(name, place), *lacks_);
    return {};
  }

  Call call(const std::string& kind, const Place& place) {
    const Tokens::Nesting nesting(tokens_);
    // A misspelt operator is reported before anything within its brackets.
    if (lacks_ == nullptr && !odysseus::hasOperator(builder_.catalogue(), kind))
      builder_.catalogue().findOperator(kind, place);
    Call parsed{.catalogue = builder_.catalogue(), .kind = kind, .place = place, .statementName = statementName_};
    tokens_.expect("(");
    commaSeparated(")", [&] {
      if (tokens_.accept("{")) return commaSeparated("}", [&] { parsed.arguments.push_back(argument()); });
      if (tokens_.at(Token::Kind::Word) && tokens_.followedBy("=")) return parsed.arguments.push_back(argument());
      parsed.inputs.push_back(stream());
    });
    return parsed;
  }

  /// Reads items up to and with `closing`. A comma may follow the last one.
  template <class ReadItem>
  void commaSeparated(std::string_view closing, const ReadItem& readItem) {
    while (!tokens_.accept(closing)) {
      readItem();
      if (!tokens_.at(closing) && !tokens_.accept(",")) tokens_.failExpecting(fmt::format("',' or '{}'", closing));
    }
  }

  Argument argument() {
    Argument parsed{.place = tokens_.place()};
    parsed.name = tokens_.takeWord("a parameter's name");
    tokens_.expect("=");
    parsed.value = value();
    return parsed;
  }

  Literal value() {
    Literal literal{.place = tokens_.place()};
    if (++values_ > kMostValues) literal.fail(fmt::format("a statement may have at most {} values", kMostValues));
    if (tokens_.at("[")) return list();
    if (tokens_.at("RelationalPredicate") && tokens_.followedBy("(")) {
      tokens_.take();
      tokens_.take();
      if (!tokens_.at(Token::Kind::String)) tokens_.failExpecting("a predicate in quotes");
      literal = value();
      tokens_.expect(")");
      return literal;
    }
    if (tokens_.at(Token::Kind::String)) {
      literal.text = tokens_.unquoted(tokens_.take());
      return literal;
    }
    if (tokens_.accept("-")) {
      if (!tokens_.at(Token::Kind::Number)) tokens_.failExpecting("a number");
      literal.text.append("-", literal.place);
    }
    if (!tokens_.at(Token::Kind::Number) && !tokens_.at(Token::Kind::Word)) tokens_.failExpecting("a value");
    if (tokens_.at(Token::Kind::Number)) literal.kind = Literal::Kind::Number;
    if (tokens_.at("true") || tokens_.at("false")) literal.kind = Literal::Kind::Boolean;
    const Token token = tokens_.take();
    literal.text.append(tokens_.text(), token.begin, token.end);
    return literal;
  }

  Literal list() {
    const Tokens::Nesting nesting(tokens_);
    Literal parsed{.kind = Literal::Kind::List, .place = tokens_.place()};
    tokens_.expect("[");
    commaSeparated("]", [&] {
      Literal item = value();
      if (parsed.items.empty() && tokens_.at("=")) parsed.kind = Literal::Kind::Map;
      if (parsed.kind == Literal::Kind::List) return parsed.items.push_back(std::move(item));
      tokens_.expect("=");
      Literal entry{.kind = Literal::Kind::List, .place = item.place};
      entry.items.push_back(std::move(item));
      entry.items.push_back(value());
      parsed.items.push_back(std::move(entry));
    });
    return parsed;
  }

  Tokens tokens_;
  ScriptBuilder& builder_;
  std::vector<PlanError>* lacks_;
  std::string statementName_;
  std::size_t values_ = 0;
};

}  // namespace

void parsePql(const Text& query, ScriptBuilder& builder) { PqlParser(query, builder).parse(); }

void findLacksInPql(const Text& query, ScriptBuilder& builder, std::vector<PlanError>& lacks) {
  try {
    PqlParser(query, builder, &lacks).parse();
  } catch (const PlanError& error) {
    lacks.push_back(error);
  }
}

}  // namespace nostos
