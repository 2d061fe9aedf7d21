#include "plans/script/script.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "nostos/text.h"
#include "plans/script/pql_parser.h"
#include "plans/script/pql_writer.h"
#include "plans/script/preprocessor.h"
#include "plans/sql/statements.h"

namespace nostos {
namespace {

/// Each costs a search through the script.
constexpr std::size_t kMostDoubts = 100;
constexpr std::size_t kMostDoubtsShown = 3;

bool mentions(const QueryText& query, const std::string& name) {
  const std::string text = lowerCase(query.text.str());
  const std::string word = lowerCase(name);
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + word.size())) {
    if ((at == 0 || !isWordCharacter(text[at - 1])) && !isWordCharacter(text[at + word.size()])) return true;
  }
  return false;
}

template <class Test>
std::vector<std::string> explanations(const ScriptBuilder& builder, Test applies) {
  const std::span<const DoubtfulColumn> all = builder.doubtfulColumns();
  std::vector<std::string> found;
  for (const DoubtfulColumn& column : all.first(std::min(all.size(), kMostDoubts))) {
    if (found.size() < kMostDoubtsShown && applies(column)) found.push_back(column.explanation);
  }
  return found;
}

void checkNeedsNoOrder(const QueryText& query, const DoubtfulColumn& column) {
  constexpr std::string_view kBefore = R"((?:order\s+by|[<>]=?|\b(?:min|max)\s*\()\s*(?:\w+\.)?["`{]?)";
  constexpr std::string_view kAfter = R"(["`}]?\s*(?:[<>][^>]|between\b))";
  const RE2 ordered(fmt::format(R"((?i){1}({0})\b|\b({0}){2})", RE2::QuoteMeta(column.name), kBefore, kAfter),
                    RE2::Latin1);
  std::array<re2::StringPiece, 2> uses;
  if (!RE2::PartialMatch(query.text.str(), ordered, &uses[0], &uses[1])) return;
  const char* use = uses[uses[0].empty() ? 1 : 0].data();
  throw PlanError(query.text.placeAt(use - query.text.str().data()), column.explanation);
}

/// One odd value in a file makes its column text, and the error then shows up far from that cause.
PlanError explained(const PlanError& error, const ScriptBuilder& builder, const QueryText& query) {
  std::string cause = error.cause();
  const bool lacksTime = cause.find("time column") != std::string::npos;
  const bool hasText = cause.find("String") != std::string::npos;
  for (const std::string& note : explanations(builder, [&](const DoubtfulColumn& column) {
         return lacksTime || (hasText && mentions(query, column.name));
       })) {
    cause += "\nnote: " + note;
  }
  return {error.place(), cause};
}

/// Whoever brings a script from elsewhere wants to know at once all that it would take.
[[noreturn]] void failWithAllLacks(const PlanError& first, std::vector<PlanError> lacks,
                                   const std::vector<QueryText>& queries, ScriptBuilder& builder) {
  constexpr std::size_t kMostLacksShown = 50;
  for (const QueryText& query : queries) {
    if (query.language == Language::Pql) findLacksInPql(query.text, builder, lacks);
    if (query.language == Language::Sql) sql::findLacksInSql(query.text, builder, lacks);
  }
  std::string cause = first.cause();
  std::set<std::string> told;
  const auto headOf = [](const PlanError& error) {
    return error.cause().substr(0, error.cause().find_first_of(";\n"));
  };
  const auto isAtFirst = [&](const PlanError& lack) {
    // One may point at a string's quote, and the other into it.
    return lack.place().file == first.place().file && first.place().offset - lack.place().offset <= 1;
  };
  for (const PlanError& lack : lacks) {
    if (isAtFirst(lack)) told.insert(headOf(lack));
  }
  for (const PlanError& lack : lacks) {
    if (headOf(lack) == headOf(first) || !told.insert(headOf(lack)).second) continue;
    if (told.size() > kMostLacksShown) throw PlanError(first.place(), cause + "\nand more");
    cause += "\n" + lack.place().toString() + ": " + headOf(lack);
  }
  throw PlanError(first.place(), cause);
}

}  // namespace

Script compileScript(const std::vector<ScriptFile>& files, const ScriptOptions& options, const Catalogue& catalogue) {
  ScriptBuilder builder(options, catalogue);
  std::vector<PlanError> lacks;
  const std::vector<QueryText> queries = preprocess(files, options, catalogue, lacks);
  if (!lacks.empty()) failWithAllLacks(lacks[0], lacks, queries, builder);
  builder.isMentioned = [&queries, known = std::map<std::string, bool>()](const std::string& word) mutable {
    const auto [entry, isNew] = known.try_emplace(word);
    if (isNew)
      entry->second = std::ranges::any_of(queries, [&](const QueryText& query) { return mentions(query, word); });
    return entry->second;
  };
  for (const QueryText& query : queries) {
    builder.beginQuery(query.settings);
    try {
      (query.language == Language::Sql ? sql::parseSql : parsePql)(query.text, builder);
    } catch (const PlanError& error) {
      failWithAllLacks(explained(error, builder, query), {}, queries, builder);
    }
    for (const DoubtfulColumn& column : builder.doubtfulColumns()) {
      if (column.hasNoOrder) checkNeedsNoOrder(query, column);
    }
  }
  Script script = builder.finish();
  const std::vector<std::string> doubts = explanations(builder, [&](const DoubtfulColumn& column) {
    return column.misleads &&
           std::ranges::any_of(queries, [&](const QueryText& query) { return mentions(query, column.name); });
  });
  script.warnings.insert(script.warnings.end(), doubts.begin(), doubts.end());
  return script;
}

std::string scriptAsPql(const std::vector<ScriptFile>& files, const ScriptOptions& options,
                        const Catalogue& catalogue) {
  return pqlOf(compileScript(files, options, catalogue));
}

}  // namespace nostos
