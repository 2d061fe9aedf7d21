#include "plans/script/preprocessor.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "nostos/text.h"
#include "operators/expressions/tokens.h"
#include "plans/script/line_expander.h"

namespace nostos {
namespace {

constexpr std::size_t kMostLacks = 100;
constexpr std::size_t kDeepestInclude = 16;
constexpr std::string_view kBlanks = " \t\r\n";

enum class Directive : std::uint8_t {
  IfDef,
  IfNDef,
  If,
  Else,
  EndIf,
  Loop,
  EndLoop,
  Define,
  Undef,
  Include,
  Parser,
  Query,
  AddQuery,
  RunQuery,
  QName,
  DoQuerySharing,
  DoRewrite,
  Metadata,
  TransCfg,
  DropAllQueries,
  DropAllSinks,
  DropAllSources,
  Unknown,
};
/// In the order of the enum.
constexpr std::array<std::string_view, 22> kDirectives{
    "#IFDEF",    "#IFNDEF",         "#IF",           "#ELSE",           "#ENDIF",     "#LOOP",
    "#ENDLOOP",  "#DEFINE",         "#UNDEF",        "#INCLUDE",        "#PARSER",    "#QUERY",
    "#ADDQUERY", "#RUNQUERY",       "#QNAME",        "#DOQUERYSHARING", "#DOREWRITE", "#METADATA",
    "#TRANSCFG", "#DROPALLQUERIES", "#DROPALLSINKS", "#DROPALLSOURCES"};

/// An #IF or #LOOP that has not ended yet.
struct Block {
  Place place;
  bool isLoop = false;
  bool active = false;
  /// Whether the lines around it are in use.
  bool reached = false;
  bool hadElse = false;
  std::string counter{};
  std::optional<std::string> shadowed{};
  std::int64_t value = 0;
  std::int64_t last = 0;
  std::size_t body = 0;
};

/// Where the reading of one file stands.
struct Reading {
  FilePtr file;
  std::size_t depth;
  std::size_t queriesBefore;
  std::size_t nextLine = 0;
  std::vector<Block> blocks{};

  bool active() const { return blocks.empty() || blocks.back().active; }
};

Text trimmed(const Text& text) {
  const std::size_t end = text.str().find_last_not_of(kBlanks) + 1;
  return text.slice(std::min(text.str().find_first_not_of(kBlanks), end), end);
}

/// Takes the first word off the text.
std::string takeName(Text& text) {
  const std::size_t end = std::min(text.str().find_first_of(kBlanks), text.str().size());
  if (end == 0) throw PlanError(text.placeAt(0), "expected a name after the directive");
  std::string name = text.str().substr(0, end);
  text = trimmed(text.slice(end, text.str().size()));
  return name;
}

void expectNothing(const Text& text) {
  if (!text.str().empty()) throw PlanError(text.placeAt(0), "expected the end of the line");
}

std::string onlyName(Text text) {
  std::string name = takeName(text);
  expectNothing(text);
  return name;
}

Literal literalOf(const Text& text) {
  const std::string& value = text.str();
  const bool quoted = value.size() >= 2 && value.front() == value.back() && (value[0] == '\'' || value[0] == '"');
  return {.place = text.placeAt(0), .text = quoted ? text.slice(1, value.size() - 1) : text};
}

std::filesystem::path folderOf(const ScriptFile& file) { return std::filesystem::path(file.path).parent_path(); }

std::optional<Language> languageOf(const ScriptFile& file) {
  const std::string extension = lowerCase(std::filesystem::path(file.path).extension().string());
  if (extension == ".sql") return Language::Sql;
  return extension == ".pql" ? std::optional(Language::Pql) : std::nullopt;
}

class Preprocessor {
 public:
  Preprocessor(const ScriptOptions& options, const Catalogue& catalogue, std::vector<PlanError>& lacks)
      : catalogue_(catalogue), lacks_(lacks), defines_(options.defines), locateInclude_(options.locateInclude) {
    switchTo(options.startsInSql ? Language::Sql : Language::Pql);
    settings_.name = options.queryName;
  }

  void read(const FilePtr& file, std::size_t depth) {
    const std::string folder = folderOf(*file).string();
    std::optional<std::string> outer = defines_.exchange(std::string(kPlanDir), folder.empty() ? "." : folder);
    if (depth == 0) settings_.path = file->path;
    const Language outerLanguage = quoting_.language;
    const bool switches = languageOf(*file).value_or(outerLanguage) != outerLanguage;
    if (switches) switchTo(*languageOf(*file));
    Reading reading{file, depth, queries_.size()};
    while (reading.nextLine < file->text.size()) readLine(reading);
    if (!reading.blocks.empty()) {
      const Block& block = reading.blocks.back();
      throw PlanError(block.place, block.isLoop ? "this #LOOP has no #ENDLOOP" : "this condition has no #ENDIF");
    }
    if (quoting_.comment) throw PlanError(*quoting_.comment, "this comment has no closing */");
    if (switches) switchTo(outerLanguage);
    defines_.exchange(std::string(kPlanDir), std::move(outer));
  }

  void endQuery() { switchTo(quoting_.language); }

  std::vector<QueryText> takeQueries() { return std::move(queries_); }

 private:
  void switchTo(Language language) {
    inQuery_ = false;
    quoting_ = {language};
  }

  void beginQuery() {
    queries_.push_back({settings_, quoting_.language, {}});
    settings_.name.clear();
    inQuery_ = true;
  }

  void readLine(Reading& reading) {
    const std::string_view text = reading.file->text;
    const std::size_t begin = reading.nextLine;
    const std::size_t end = reading.nextLine = std::min(text.find('\n', begin), text.size() - 1) + 1;
    const std::size_t first = std::min(text.substr(0, end).find_first_not_of(kBlanks, begin), end);
    const Place place{reading.file, first};
    lines_.spend(end - begin, place);
    if (first < end && text[first] == '#' && !quoting_.comment) {
      std::size_t nameEnd = first + 1;
      while (nameEnd < end && isWordCharacter(text[nameEnd])) ++nameEnd;
      const std::string_view name = text.substr(first, nameEnd - first);
      const auto* known =
          std::ranges::find_if(kDirectives, [&](std::string_view each) { return sameName(each, name); });
      const auto directive = static_cast<Directive>(known - kDirectives.begin());
      if (directive != Directive::Unknown) return obey(directive, place, nameEnd, reading);
      if (reading.active() && !quoting_.inString()) {
        const auto* const listed = kDirectives.begin() + static_cast<std::size_t>(Directive::DropAllQueries);
        lacks_.emplace_back(place, unknownName("directive", name, {kDirectives.begin(), listed}));
        if (lacks_.size() > kMostLacks) throw PlanError(lacks_[0]);
        return;
      }
    }
    if (!reading.active()) return;
    Text line;
    lines_.expand(reading.file, begin, end, false, quoting_, line);
    if (!inQuery_ && line.str().find_first_not_of(kBlanks) == std::string::npos) return;
    if (!inQuery_) beginQuery();
    Text& query = queries_.back().text;
    query.append(line, 0, line.str().size());
    if (!query.str().ends_with('\n')) query.append("\n", {reading.file, end});
  }

  void obey(Directive directive, const Place& place, std::size_t argumentBegin, Reading& reading) {
    if (directive == Directive::Else || directive == Directive::EndIf || directive == Directive::EndLoop) {
      return continueBlock(directive, place, reading);
    }
    Text argument;
    if (reading.active()) {
      Quoting quoting{quoting_.language};
      lines_.expand(reading.file, argumentBegin, reading.nextLine, true, quoting, argument);
      argument = trimmed(argument);
    }
    if (directive <= Directive::Loop) return openBlock(directive, place, argument, reading);
    if (!reading.active()) return;
    switch (directive) {
      case Directive::Define: {
        const std::string name = takeName(argument);
        return defines_.define(name, argument.str());
      }
      case Directive::Undef: return void(defines_.exchange(onlyName(argument), std::nullopt));
      case Directive::Include: return include(literalOf(argument), reading);
      case Directive::DropAllQueries:
      case Directive::DropAllSinks:
      case Directive::DropAllSources: return dropNothing(place, reading);
      default: return configure(directive, argument);
    }
  }

  void dropNothing(const Place& place, Reading& reading) {
    static const RE2 kOnlyDrops(R"((?i)(?:[\s;]|drop\s+\w+\s+(?:if\s+exists\s+)?[\w:.]+(?:\s+if\s+exists)?)*)",
                                RE2::Latin1);
    for (; reading.queriesBefore < queries_.size(); ++reading.queriesBefore) {
      if (!RE2::FullMatch(queries_[reading.queriesBefore].text.str(), kOnlyDrops))
        throw PlanError(place, "nothing can be dropped, so this is accepted only at the top of a file");
      endQuery();
    }
  }

  void openBlock(Directive directive, const Place& place, const Text& argument, Reading& reading) {
    if (reading.blocks.size() == kDeepestNesting) {
      throw PlanError(place, fmt::format("nested more than {} deep", kDeepestNesting));
    }
    Block block{
        .place = place, .isLoop = directive == Directive::Loop, .reached = reading.active(), .body = reading.nextLine};
    if (block.reached && block.isLoop) {
      startLoop(argument, block);
    } else if (block.reached && directive == Directive::If) {
      block.active = computed<bool>(argument, "a condition that is true or false");
    } else if (block.reached) {
      block.active = defines_.has(onlyName(argument)) == (directive == Directive::IfDef);
    }
    reading.blocks.push_back(std::move(block));
  }

  template <class T>
  T computed(const Text& expression, std::string_view expected) const {
    const Value value = defines_.evaluate(expression, catalogue_);
    if (!std::holds_alternative<T>(value)) throw PlanError(expression.placeAt(0), fmt::format("expected {}", expected));
    return std::get<T>(value);
  }

  void startLoop(Text argument, Block& loop) {
    constexpr std::string_view kUpTo = " upto ";
    loop.counter = takeName(argument);
    const std::size_t split = absl::StrReplaceAll(lowerCase(argument.str()), {{"\t", " "}}).find(kUpTo);
    if (split == std::string::npos) throw PlanError(loop.place, "a loop is written as #LOOP i 1 UPTO 10");
    loop.value = computed<std::int64_t>(argument.slice(0, split), "a whole number");
    loop.last =
        computed<std::int64_t>(trimmed(argument.slice(split + kUpTo.size(), argument.str().size())), "a whole number");
    loop.active = loop.value <= loop.last;
    if (loop.active) loop.shadowed = defines_.exchange(loop.counter, std::to_string(loop.value));
  }

  void continueBlock(Directive directive, const Place& place, Reading& reading) {
    const bool endsLoop = directive == Directive::EndLoop;
    if (reading.blocks.empty() || reading.blocks.back().isLoop != endsLoop) {
      throw PlanError(place, endsLoop ? "no #LOOP is open here" : "no #IF, #IFDEF or #IFNDEF is open here");
    }
    Block& block = reading.blocks.back();
    if (directive == Directive::Else) {
      if (std::exchange(block.hadElse, true)) throw PlanError(place, "this condition already has an #ELSE");
      block.active = block.reached && !block.active;
      return;
    }
    if (endsLoop && block.active && block.value < block.last) {
      lines_.spend(block.counter.size(), block.place);
      defines_.exchange(block.counter, std::to_string(++block.value));
      reading.nextLine = block.body;
      return;
    }
    if (endsLoop && block.active) defines_.exchange(block.counter, std::move(block.shadowed));
    reading.blocks.pop_back();
  }

  void include(const Literal& name, const Reading& reading) {
    // Opening a file takes about as long as reading this much.
    constexpr std::size_t kOpeningCost = 256;
    if (name.asString().empty()) name.fail("expected the name of a file");
    if (reading.depth == kDeepestInclude) {
      name.fail(fmt::format("includes nest more than {} deep; does a file include itself?", kDeepestInclude));
    }
    lines_.spend(kOpeningCost, name.place);
    // ${PLAN_DIR} has put the folder in front already.
    const bool hasFolder = reading.file->text.substr(name.text.placeAt(0).offset, kPlanDir.size() + 3) == "${PLAN_DIR}";
    const std::filesystem::path path =
        hasFolder ? std::filesystem::path(name.asString()) : folderOf(*reading.file) / name.asString();
    std::string located = path == "-" ? "./-" : path.string();
    if (locateInclude_) located = locateInclude_(located, name.place);
    read(std::make_shared<const ScriptFile>(readScriptFile(located, name.place)), reading.depth + 1);
  }

  /// Each of these ends a query, and speaks of those that follow.
  void configure(Directive directive, const Text& argument) {
    endQuery();
    const Literal value = literalOf(argument);
    switch (directive) {
      case Directive::QName: settings_.name = value.asString(); break;
      case Directive::DoQuerySharing: settings_.share = value.asBoolean(); break;
      case Directive::DoRewrite: settings_.rewrite = value.asBoolean(); break;
      case Directive::TransCfg: value.asChoice({"Standard", "StandardLatency"}); break;
      // Rows always carry their interval, and CALCLATENCY needs no switch.
      case Directive::Metadata: break;
      case Directive::Parser:
        switchTo(value.asChoice({"PQL", "SQL", "CQL"}) == 0 ? Language::Pql : Language::Sql);
        break;
      default:
        // A query may begin on the line of its directive.
        if (argument.str().empty()) break;
        beginQuery();
        queries_.back().text = argument;
        queries_.back().text.append("\n", argument.placeAt(argument.str().size()));
        for (const char character : argument.str()) quoting_.pass(character);
    }
  }

  const Catalogue& catalogue_;
  std::vector<PlanError>& lacks_;
  Defines defines_;
  LineExpander lines_{defines_};
  decltype(ScriptOptions::locateInclude) locateInclude_;
  std::vector<QueryText> queries_;
  /// For the next query that begins.
  ScriptQuery settings_;
  bool inQuery_ = false;
  Quoting quoting_;
};

}  // namespace

std::vector<QueryText> preprocess(const std::vector<ScriptFile>& files, const ScriptOptions& options,
                                  const Catalogue& catalogue, std::vector<PlanError>& lacks) {
  Preprocessor preprocessor(options, catalogue, lacks);
  try {
    for (const ScriptFile& file : files) {
      preprocessor.read(std::make_shared<const ScriptFile>(file), 0);
      preprocessor.endQuery();
    }
  } catch (const PlanError&) {
    // It may only follow from that.
    if (!lacks.empty()) throw PlanError(lacks[0]);
    throw;
  }
  return preprocessor.takeQueries();
}

}  // namespace nostos
