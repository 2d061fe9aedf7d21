#include "plans/sql/statements.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "plans/script/lacks.h"
#include "plans/sql/create_alert.h"
#include "plans/sql/parser.h"
#include "plans/sql/sources.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

/// Whether PQL can read a stream by this name, and a file be called after it.
bool isStreamName(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, '.');
  const auto isWord = [](const std::string& word) {
    return !word.empty() && std::ranges::all_of(word, isWordCharacter);
  };
  return std::ranges::all_of(parts, [&](const std::string& part) {
    return std::ranges::all_of(std::vector<std::string>(absl::StrSplit(part, ':')), isWord) &&
           !absl::ascii_isdigit(part[0]);
  });
}

class StatementReader {
 public:
  StatementReader(const Text& query, ScriptBuilder& builder)
      : parser_{SqlTokens(query), builder}, tokens_(parser_.tokens), builder_(builder) {}

  void run() {
    while (!tokens_.at(Token::Kind::End)) statement();
  }

  void findLacks(std::vector<PlanError>& lacks) {
    parser_.lacks = &lacks;
    while (!tokens_.at(Token::Kind::End) && parser_.notesLacks()) {
      try {
        statement();
      } catch (const PlanError& error) {
        lacks.push_back(error);
        while (!tokens_.at(Token::Kind::End) && !tokens_.accept(";")) tokens_.take();
      }
    }
  }

 private:
  bool binds() const { return parser_.lacks == nullptr; }

  void statement() {
    if (tokens_.accept(";")) return;
    if (tokens_.accept("CREATE") || (tokens_.followedBy("STREAM") && tokens_.accept("ATTACH"))) return create();
    for (const char* kind : {"STREAM", "SINK", "VIEW"}) {
      if (tokens_.acceptBoth("DROP", kind)) return dropNothing();
    }
    if (!atQuery(tokens_) && !tokens_.at("(")) failAtStatement();
    const Name name{binds() ? resultName() : "", tokens_.place()};
    const Stream result = readQuery({builder_, name.text});
    if (binds()) builder_.declare(name.text, name.place, result, false);
  }

  [[noreturn]] void failAtStatement() const {
    for (const char* verb :
         {"INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "MERGE", "ATTACH", "GRANT", "SET", "COPY"}) {
      if (tokens_.at(verb) && !tokens_.followedBy("=")) {
        refuse(tokens_.place(), verb,
               "a statement is SELECT, or CREATE with STREAM, TABLE, VIEW, QUERY, ALERT or SINK");
      }
    }
    if (tokens_.followedBy("=") || tokens_.followedBy(":=")) {
      throw PlanError(tokens_.place(), "this looks like PQL; put #PARSER PQL above it");
    }
    tokens_.failAtClause("SELECT, WITH or CREATE");
  }

  /// Odysseus's scripts begin by clearing what an earlier run has left on the server.
  void dropNothing() {
    tokens_.acceptBoth("IF", "EXISTS");
    const Name name = tokens_.takeStreamName();
    tokens_.acceptBoth("IF", "EXISTS");
    if (binds() && builder_.knows(name.text)) refuse(name.place, "DROP", "after #QUERY a name may be declared again");
  }

  std::string resultName() const {
    const std::string& given = builder_.query().name;
    return builder_.nameResult(isStreamName(given) ? given : "");
  }

  void expectEnd() const {
    if (!tokens_.at(Token::Kind::End) && !tokens_.at(";") && !tokens_.at("CREATE") && !tokens_.at("ATTACH")) {
      tokens_.failAtClause("another clause, or ';'");
    }
  }

  /// Only the end of a statement tells whether it is final, and so what some of its spellings mean.
  template <class Parse>
  auto readStatement(Parse parse, bool isFinal) {
    Parser start{tokens_, builder_, isFinal};
    parser_.wantsFinal = start.wantsFinal;
    parser_.hasBracketWindow = parser_.hasTwoMeanings = false;
    const auto parsed = parse(parser_);
    if (tokens_.accept("EMIT")) {
      if (!tokens_.accept("FINAL")) tokens_.failExpecting("FINAL");
      parser_.wantsFinal = true;
    }
    expectEnd();
    start.meansDuckdb = parser_.wantsFinal && !parser_.hasBracketWindow;
    return binds() && start.meansDuckdb && parser_.hasTwoMeanings ? parse(start) : parsed;
  }

  Stream readQuery(const Steps& steps) {
    const QueryPtr query = readStatement(parseQuery, builder_.wantsFinal());
    if (!binds()) return {};
    Translation translation{steps, files_, parser_.wantsFinal};
    builder_.setStatementFinal(parser_.wantsFinal);
    Stream result = cutIntoHops(steps, translateQuery(translation, *query));
    builder_.setStatementFinal(false);
    return result;
  }

  /// An alert follows a running result as it changes, also under --final.
  Stream readAlert(const Steps& steps) {
    const AlertStatement alert = readStatement(parseAlert, false);
    if (!binds()) return {};
    Translation translation{steps, files_, parser_.wantsFinal};
    return translateAlert(translation, alert);
  }

  void create() {
    enum class Kind : std::uint8_t { Stream, Table, View, Query, Alert, Sink };
    const Place place = tokens_.place();
    const std::vector<std::string> kinds{"STREAM", "TABLE", "VIEW", "QUERY", "ALERT", "SINK"};
    const auto found = std::ranges::find_if(kinds, [&](const std::string& each) { return tokens_.at(each); });
    if (found == kinds.end()) {
      const std::string word = tokens_.takeWord("STREAM, TABLE, VIEW, QUERY, ALERT or SINK");
      if (sameName(word, "OR")) refuse(place, "CREATE OR REPLACE", "after #QUERY a name may be declared again");
      throw PlanError(
          place, fmt::format("CREATE {} is not supported: {}", word.substr(0, 40), unknownName("kind", word, kinds)));
    }
    const auto kind = static_cast<Kind>(found - kinds.begin());
    tokens_.take();
    const Name name = tokens_.takeStreamName();
    if (!isStreamName(name.text))
      throw PlanError(name.place, "a stream's name has only letters, digits and underscores");
    const Steps steps(builder_, name.text);
    const bool isSource = (kind == Kind::Stream || kind == Kind::Table) && !tokens_.at("AS");
    const Stream stream = isSource              ? readSource(steps, name.place, kind == Kind::Table)
                          : kind == Kind::Alert ? readAlert(steps)
                          : kind == Kind::Sink  ? readSink(steps, name.place)
                                                : readDefinition(steps);
    if (binds()) builder_.declare(name.text, name.place, stream, kind < Kind::Query);
  }

  Stream readDefinition(const Steps& steps) {
    const std::vector<Name> columns = tokens_.at("(") ? tokens_.takeNameList() : std::vector<Name>();
    tokens_.expect("AS");
    const Stream rows = readQuery(steps);
    return binds() ? withColumnNames(steps, rows, columns) : rows;
  }

  Stream readSink(const Steps& steps, const Place& place) {
    tokens_.expect("WITH");
    std::vector<Argument> options = parseOptions(tokens_);
    tokens_.expect("AS");
    const Stream rows = readQuery(steps);
    return binds() ? sinkFrom(steps, std::move(options), place, rows) : rows;
  }

  Stream readSource(const Steps& steps, const Place& place, bool isTable) {
    const std::vector<Literal> columns = tokens_.at("(") ? readColumns() : std::vector<Literal>();
    const bool isCql = !tokens_.at("WITH");
    std::vector<Argument> options = readSourceOptions();
    expectEnd();
    if (!binds()) {
      if (isCql) nostos::findLacks({builder_.catalogue(), "ACCESS", place, "", std::move(options), {}}, *parser_.lacks);
      return {};
    }
    if (columns.empty() && !hasOption(options, "filename") && !hasOption(options, "proto")) {
      throw PlanError(place, "list the columns, as in (ts TIMESTAMP, temp DOUBLE); only a file's can be inferred");
    }
    const auto ofType = [&](std::string_view type) {
      return std::ranges::find_if(columns, [&](const Literal& column) { return column.items[1].asString() == type; });
    };
    if (!columns.empty()) options.push_back({"schema", place, listLiteral(columns, place)});
    if (isTable) {
      supplyOption(options, "time", textLiteral("", place));
    } else if (ofType("StartTimestamp") == columns.end() && ofType("Timestamp") != columns.end()) {
      supplyOption(options, "time", ofType("Timestamp")->items[0]);
    }
    return sourceFrom(steps, std::move(options), place);
  }

  std::vector<Literal> readColumns() {
    std::vector<Literal> columns;
    tokens_.expect("(");
    do {
      Name name = tokens_.takeAnyName("a column's name");
      while (tokens_.accept(".")) name.text += "." + tokens_.takeAnyName("the rest of the name").text;
      if (columns.size() == kMostColumns) {
        throw PlanError(name.place, fmt::format("a stream may have at most {} columns", kMostColumns));
      }
      refuseConstraint(name);
      const Name type = parseType(parser_).name;
      refuseConstraint({std::string(tokens_.spelling(tokens_.next())), tokens_.place()});
      columns.push_back(
          listLiteral({textLiteral(name.text, name.place), textLiteral(type.text, type.place)}, name.place));
    } while (tokens_.accept(","));
    if (!tokens_.accept(")")) tokens_.failExpecting("',' or ')'");
    return columns;
  }

  void refuseConstraint(const Name& word) const {
    const auto is = [&](std::string_view first, std::string_view second) {
      return sameName(word.text, first) && (tokens_.at(second) || tokens_.followedBy(second));
    };
    if (is("WATERMARK", "FOR")) refuse(word.place, "WATERMARK", "write WITH (time = 'ts', lateness = 5 SECONDS)");
    if (is("PRIMARY", "KEY"))
      refuse(word.place, "PRIMARY KEY", "[PARTITION BY key ROWS 1] keeps each key's latest row");
    if (is("NOT", "NULL")) refuse(word.place, "NOT NULL", "any value may be null, so test for that in WHERE");
  }

  /// Odysseus's CQL writes `TRANSPORT 'File' PROTOCOL 'CSV' OPTIONS ('filename' 'x')`.
  std::vector<Argument> readSourceOptions() {
    std::vector<Argument> options;
    while (tokens_.at("WRAPPER") || tokens_.at("PROTOCOL") || tokens_.at("TRANSPORT") || tokens_.at("DATAHANDLER")) {
      Argument& option = options.emplace_back(Argument{.place = tokens_.place()});
      option.name = tokens_.takeWord("");
      option.value = tokens_.takeText("a name in single quotes");
    }
    if (const Place place = tokens_.place(); tokens_.accept("FILE")) {
      options.push_back({"filename", place, tokens_.takeText("a path in single quotes")});
      if (tokens_.accept("AS"))
        options.push_back({"protocol", place, textLiteral(tokens_.takeWord("a format"), place)});
    }
    if (tokens_.accept("WITH") || tokens_.accept("OPTIONS"))
      std::ranges::move(parseOptions(tokens_), std::back_inserter(options));
    return options;
  }

  Parser parser_;
  SqlTokens& tokens_;
  ScriptBuilder& builder_;
  OpenedFiles files_;
};

}  // namespace

void parseSql(const Text& query, ScriptBuilder& builder) { StatementReader(query, builder).run(); }

void findLacksInSql(const Text& query, ScriptBuilder& builder, std::vector<PlanError>& lacks) {
  try {
    StatementReader(query, builder).findLacks(lacks);
  } catch (const PlanError& error) {
    lacks.push_back(error);
  }
}

}  // namespace nostos::sql
