#include "operators/expressions/expression.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "nostos/catalogue.h"
#include "nostos/evaluator.h"
#include "nostos/function.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Expressions : public ::testing::Test {
 protected:
  Expressions() {
    add("n", Type::Long, std::int64_t{7});
    add("x", Type::Double, 2.5);
    add("s", Type::String, "Grüße, Welt");
    add("yes", Type::Boolean, true);
    add("Flow Rate", Type::Integer, std::int64_t{3});
    add("ts", Type::Timestamp, Timestamp{1'711'848'615'250'000'999});
    add("no_n", Type::Long, {});
    add("no_x", Type::Double, {});
    add("no_s", Type::String, {});
    add("no_b", Type::Boolean, {});
    add("no_ts", Type::Timestamp, {});
  }

  void add(const std::string& name, Type type, const Value& value) {
    schema_.push_back({name, type, {"plant"}});
    row_.push_back(value);
  }

  ExpressionPtr compile(const std::string& text, Duration unit = kMillisecond) const {
    return compileExpression(Text(text, {std::make_shared<const ScriptFile>(ScriptFile{"e", text}), 0}), schema_, unit,
                             catalogue_);
  }

  std::string errorOf(const std::string& text) const {
    try {
      compile(text);
      return "no error";
    } catch (const PlanError& error) {
      return fmt::format("{}: {}", error.place().column(), error.cause());
    }
  }

  /// The row `rows` times, with `n` counting up from `firstN` if that is given.
  Batch batchOf(std::size_t rows, std::optional<std::int64_t> firstN = {}) const {
    BatchBuilder builder(schema_);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < row_.size(); ++i) {
        builder.column(i).appendValue(i == 0 && firstN ? Value(*firstN + static_cast<std::int64_t>(row)) : row_[i]);
      }
      builder.appendInterval(0, kInfinity);
    }
    return builder.take();
  }

  /// One evaluator takes batches that grow and shrink, past the width of any vector.
  void expectResult(const ExpressionPtr& expression, const std::string& expected) const {
    Evaluator evaluator(convertExpression(expression, Type::String, kMillisecond));
    for (const std::size_t rows : {1, 3, 70, 2}) {
      const ColumnPtr texts = evaluator.evaluate(batchOf(rows));
      const std::size_t failures = evaluator.takeFailures();
      ASSERT_EQ(texts->size(), rows);
      ASSERT_TRUE(failures == 0 || failures == rows);
      for (std::size_t row = 0; row < rows; ++row) {
        const std::string_view value = !texts->isNull(row) ? texts->text(row) : failures > 0 ? "failed" : "null";
        ASSERT_EQ(fmt::format("{} {}", typeName(expression->type), value), expected);
      }
    }
  }

  static std::vector<std::pair<std::string, std::string>> table() {
    std::vector<std::pair<std::string, std::string>> lines;
    std::ifstream file(NOSTOS_SOURCE_DIR "/tests/language/expressions.txt");
    for (std::string line; std::getline(file, line);) {
      if (!line.empty() && line[0] != '#') lines.push_back(absl::StrSplit(line, " => "));
    }
    return lines;
  }

  Catalogue catalogue_ = Catalogue::builtin();
  Schema schema_;
  std::vector<Value> row_;
};

TEST_F(Expressions, GiveTheResultsInTheTableWithAndWithoutFolding) {
  ASSERT_FALSE(table().empty());
  for (const auto& [text, expected] : table()) {
    SCOPED_TRACE(text);
    const std::string error = errorOf(text);
    if (expected.starts_with("error ")) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(expected.substr(6), absl::MaxSplits(": ", 1));
      EXPECT_THAT(error, ::testing::AllOf(::testing::StartsWith(parts.first + ":"), HasSubstr(parts.second)));
      continue;
    }
    EXPECT_EQ(error, "no error");
    if (error != "no error") continue;
    expectResult(compile(text), expected);
    expectResult(foldConstants(compile(text)), expected);
  }
}

TEST_F(Expressions, TableCallsEveryFunction) {
  std::string all;
  for (const auto& line : table()) all += " " + lowerCase(line.first);
  for (const auto& entry : catalogue_.functions())
    EXPECT_THAT(all, ::testing::ContainsRegex("[^a-z]" + entry.first + "\\("));
}

TEST_F(Expressions, DifferenceOfNanosecondTimestampsIsExact) {
  expectResult(compile("ts - (ts - 1)", kNanosecond), "Long 1");
}

TEST_F(Expressions, OnlyTheRowsThatOverflowBecomeNull) {
  Evaluator evaluator(compile("n + 9223372036854775757"));
  const ColumnPtr sums = evaluator.evaluate(batchOf(100, 0));
  for (std::size_t row = 0; row < 100; ++row) EXPECT_EQ(sums->isNull(row), row > 50);
  EXPECT_EQ(evaluator.takeFailures(), 49U);
}

TEST_F(Expressions, SelectTakesTheTrueRowsAndNoNullOnes) {
  Evaluator evaluator(compile("eif(n = 64, null, n % 32 = 0 OR n = 99)"));
  const Selection& rows = evaluator.select(batchOf(100, 0));
  EXPECT_THAT(std::vector(rows.begin(), rows.end()), ElementsAre(0, 32, 96, 99));
  EXPECT_TRUE(evaluator.select(Batch()).empty());
}

TEST_F(Expressions, PrintAsTheyWouldBeWritten) {
  for (const char* text :
       {"(n + 1) * x > 2 AND !(yes OR s = 'a')", "n - (1 - {Flow Rate})", "round(x, 1) ^ 2", "toLong(x)"}) {
    EXPECT_EQ(expressionText(*compile(text), schema_), text);
  }
  EXPECT_EQ(expressionText(*foldConstants(compile("x > 2 * 3")), schema_), "x > 6");
}

TEST_F(Expressions, IdentityIgnoresSpellingButNotTheTimeUnit) {
  EXPECT_EQ(expressionIdentity(*compile("N==1&&yes")), expressionIdentity(*compile("plant.n = 1 and yes")));
  EXPECT_NE(expressionIdentity(*compile("ts + 1")), expressionIdentity(*compile("ts + 1", kSecond)));
  EXPECT_NE(expressionIdentity(*compile("1")), expressionIdentity(*compile("1.0")));
}

TEST_F(Expressions, UserFunctionIsOneLine) {
  catalogue_.add(makeFunction("tag", "Text and a count.", [](std::string_view text, int count) {
    return count > 0 ? std::optional(fmt::format("{}#{}", text, count)) : std::nullopt;
  }));
  EXPECT_EQ(catalogue_.findFunction("TAG", {}).signature, "tag(String, Long)");
  expectResult(compile("tag('a', n)"), "String a#7");
  expectResult(compile("tag('a', no_n)"), "String null");
  expectResult(compile("tag('a', -n)"), "String failed");
  EXPECT_THAT(errorOf("tag(n, n)"), HasSubstr("5: 'tag' needs a String"));
}

std::string repeated(const std::string& text, std::size_t times) {
  return fmt::format("{}", fmt::join(std::vector(times, text), ""));
}

TEST_F(Expressions, AreRefusedPastTheirLimits) {
  expectResult(compile(repeated("(", 100) + "n" + repeated(")", 100)), "Long 7");
  expectResult(compile("0" + repeated(" + n", 999)), "Long 6993");
  for (const char* opening : {"(", "-", "!", "NOT ", "abs(", "2 ^ "}) {
    EXPECT_THAT(errorOf(repeated(opening, 100'000) + "n"), HasSubstr("nested more than 100 deep"));
  }
  EXPECT_THAT(errorOf("0" + repeated(" + n", 100'000)), HasSubstr("at most 1000 operators"));
  EXPECT_THAT(errorOf("max(0" + repeated(", n", 100'000) + ")"), HasSubstr("at most 4000 terms"));
}

TEST_F(Expressions, CannotGrowAStringWithoutEnd) {
  Evaluator evaluator(compile(repeated("replace(", 40) + "s" + repeated(", 'e', 'eeeeeeee')", 40)));
  EXPECT_TRUE(evaluator.evaluate(batchOf(1))->isNull(0));
}

}  // namespace
}  // namespace nostos
