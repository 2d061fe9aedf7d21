#include "operators/patterns/pattern_syntax.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/call.h"
#include "nostos/text.h"
#include "operators/catalogue/durations.h"

namespace nostos {
namespace {

constexpr std::size_t kMostSteps = 64;

class PatternParser {
 public:
  PatternParser(const Text& text, Duration unit) : tokens_(text), unit_(unit) {}

  PatternSyntax parse() {
    tokens_.expect("PATTERN");
    tokens_.expect("SEQ");
    tokens_.expect("(");
    do step();
    while (tokens_.accept(","));
    tokens_.expect(")");
    if (tokens_.accept("WHERE")) where();
    if (tokens_.accept("WITHIN")) within();
    if (pattern_.steps.back().negated && !pattern_.within) {
      throw PlanError(pattern_.steps.back().type.place,
                      "a pattern that ends in a negation needs WITHIN as its deadline");
    }
    tokens_.expect("RETURN");
    do term();
    while (tokens_.accept(","));
    if (!tokens_.at(Token::Kind::End)) tokens_.failExpecting("',' or the end of the pattern");
    return std::move(pattern_);
  }

 private:
  PatternSyntax::Name name(std::string_view what) {
    Place place = tokens_.place();
    return {tokens_.takeWord(what), std::move(place)};
  }

  bool acceptEmptyBrackets() {
    if (!tokens_.accept("[")) return false;
    tokens_.expect("]");
    return true;
  }

  void step() {
    const Place place = tokens_.place();
    PatternSyntax::Step step{.negated = tokens_.accept("~") || tokens_.accept("!")};
    const bool bracketed = tokens_.accept("(");
    step.type = name("an event type");
    while (tokens_.at(":") || tokens_.at(".")) {
      step.type.text += tokens_.spelling(tokens_.take());
      step.type.text += tokens_.takeWord("the rest of the name");
    }
    step.repeats = tokens_.accept("+");
    step.variable = name("a variable for the step");
    if (acceptEmptyBrackets() && !step.repeats) throw PlanError(place, "a step that repeats is written as type+ a[]");
    if (bracketed) tokens_.expect(")");

    if (step.negated && step.repeats) throw PlanError(place, "a negated step cannot repeat");
    if (step.negated && pattern_.steps.empty()) throw PlanError(place, "a pattern cannot begin with a negation");
    if (pattern_.steps.size() == kMostSteps)
      throw PlanError(place, fmt::format("a pattern may have at most {} steps", kMostSteps));
    for (const PatternSyntax::Step& earlier : pattern_.steps) {
      if (!sameName(earlier.variable.text, step.variable.text)) continue;
      throw PlanError(step.variable.place, fmt::format("two steps are called '{}'", step.variable.text));
    }
    pattern_.steps.push_back(std::move(step));
  }

  /// Only the start of the word counts, so that a misspelt strategy is reported as one.
  bool atStrategy() const {
    const std::string word = lowerCase(tokens_.spelling(tokens_.next()));
    return tokens_.at(Token::Kind::Word) &&
           (word.starts_with("skip_") || word.starts_with("strict_") || word.starts_with("partition_")) &&
           !tokens_.followedBy(".") && !tokens_.followedBy("[");
  }

  void where() {
    if (atStrategy()) {
      const PatternSyntax::Name word = name("a strategy");
      pattern_.strategy =
          static_cast<Strategy>(Literal{.place = word.place, .text = Text(word.text, word.place)}.asChoice(
              {"strict_contiguity", "partition_contiguity", "skip_till_next_match", "skip_till_any_match"}));
      if (tokens_.accept("(")) strategyVariables();
      if (tokens_.at("WITHIN") || tokens_.at("RETURN")) return;
    }
    const bool braced = tokens_.accept("{");
    if (braced && tokens_.accept("}")) return;
    conditions();
    if (braced && !tokens_.accept("}")) tokens_.failExpecting("AND or '}'");
  }

  /// The strategy holds for all steps, whichever it lists.
  void strategyVariables() {
    if (tokens_.accept(")")) return;
    do {
      if (!tokens_.accept("~")) tokens_.accept("!");
      const PatternSyntax::Name variable = name("a step's variable");
      pattern_.stepCalled(variable.text, variable.place);
      acceptEmptyBrackets();
    } while (tokens_.accept(","));
    tokens_.expect(")");
  }

  void conditions() {
    std::optional<Syntax> alternatives;
    while (true) {
      std::vector<Syntax> terms = conjunction();
      if (!alternatives && !tokens_.at("OR") && !tokens_.at("||")) {
        for (Syntax& term : terms) addConjuncts(std::move(term));
        return;
      }
      Syntax all = std::move(terms.at(0));
      for (Syntax& term : std::span(terms).subspan(1))
        all = binary("and", tokens_.place(), std::move(all), std::move(term));
      alternatives =
          alternatives ? binary("or", tokens_.place(), std::move(*alternatives), std::move(all)) : std::move(all);
      if (!tokens_.accept("OR") && !tokens_.accept("||")) return addConjuncts(std::move(*alternatives));
    }
  }

  std::vector<Syntax> conjunction() {
    std::vector<Syntax> terms;
    do {
      if (tokens_.accept("[")) {
        keys();
      } else {
        terms.push_back(counted(parseCondition(tokens_)));
      }
    } while (tokens_.accept("AND") || tokens_.accept("&&") || tokens_.accept(","));
    const bool isAlternative = std::exchange(sawOr_, tokens_.at("OR") || tokens_.at("||")) || sawOr_;
    if (isAlternative && !pattern_.keys.empty()) {
      throw PlanError(pattern_.keys[0].place,
                      "[...] holds for the whole pattern; put the alternatives of OR in brackets");
    }
    return terms;
  }

  void keys() {
    do {
      Place place = tokens_.place();
      count(1, place);
      pattern_.keys.push_back({parseName(tokens_), std::move(place)});
    } while (tokens_.accept(","));
    tokens_.expect("]");
  }

  void addConjuncts(Syntax condition) {
    if (condition.kind != Syntax::Kind::Operator || condition.name != "and") {
      return pattern_.conditions.push_back(std::move(condition));
    }
    for (Syntax& side : condition.arguments) addConjuncts(std::move(side));
  }

  void within() {
    const Place place = tokens_.place();
    if (!tokens_.at(Token::Kind::Number)) tokens_.failExpecting("a duration such as 5 seconds");
    const std::string_view amount = tokens_.spelling(tokens_.take());
    std::optional<Duration> unit = unit_;
    if (tokens_.at(Token::Kind::Word) && !tokens_.at("RETURN")) {
      const PatternSyntax::Name word = name("a time unit");
      unit = timeUnitNamed(word.text);
      if (!unit) throw PlanError(word.place, unknownName("time unit", word.text, timeUnitNames()));
    }
    pattern_.within = parseDuration(amount, *unit);
    if (!pattern_.within) throw PlanError(place, "expected a duration in whole nanoseconds and under 285 years");
  }

  void term() {
    const std::size_t begin = tokens_.next().begin;
    Syntax value = counted(parseExpression(tokens_));
    std::string name(tokens_.between(begin, tokens_.takenUntil()));
    if (tokens_.accept("AS")) name = parseName(tokens_);
    pattern_.terms.push_back({std::move(value), std::move(name)});
  }

  Syntax counted(Syntax syntax) {
    count(syntax.terms, syntax.place);
    return syntax;
  }

  void count(std::size_t terms, const Place& place) {
    terms_ += terms;
    if (terms_ <= kMostExpressionTerms) return;
    throw PlanError(place, fmt::format("a pattern may have at most {} terms", kMostExpressionTerms));
  }

  Tokens tokens_;
  Duration unit_;
  PatternSyntax pattern_;
  std::size_t terms_ = 0;
  bool sawOr_ = false;
};

}  // namespace

std::size_t PatternSyntax::stepCalled(std::string_view variable, const Place& place) const {
  std::vector<std::string> variables;
  for (const Step& step : steps) {
    if (sameName(step.variable.text, variable)) return variables.size();
    variables.push_back(step.variable.text);
  }
  throw PlanError(place, unknownName("pattern variable", variable, variables));
}

PatternSyntax parsePattern(const Text& text, Duration unit) { return PatternParser(text, unit).parse(); }

}  // namespace nostos
