#include "tests/property/random_pattern.h"

#include <fmt/format.h>

#include "tests/property/random_expression.h"

namespace nostos::naive {
namespace {

constexpr std::size_t kV = 2;

/// A value of a step that has taken events.
struct Reading {
  std::string text;
  std::function<Value(const Binding&)> value;
};

Value tally(const std::string& function, const std::vector<Values>& events) {
  Rows rows;
  for (const Values& values : events) rows.push_back({values});
  return aggregate(rows, {}, {{function, {kV}}})[0].values[0];
}

class PatternMaker {
 public:
  PatternMaker(Dice& dice, const std::vector<std::string>& types) : dice_(dice), types_(types) {}

  RandomPattern make(std::size_t events) {
    NaivePattern& naive = made_.naive;
    const bool fewEvents = events <= 12;
    naive.strategy =
        dice_.oneOf({"strict_contiguity", "partition_contiguity", "skip_till_next_match", "skip_till_any_match"});
    naive.oneMatchPerInstance = dice_.oneIn(3);
    const std::string steps = addSteps(fewEvents                                 ? 3
                                       : naive.strategy == "skip_till_any_match" ? 0
                                                                                 : 1,
                                       fewEvents ? 4 : 3);
    if (dice_.oneIn(2)) {
      naive.key = {1};
      conditions_.emplace_back("[k]");
    }
    for (std::size_t step = 0; step < naive.steps.size(); ++step) {
      for (std::size_t count = dice_.oneOf({0, 0, 1, 1, 2}); count > 0; --count) addCondition(step);
    }
    if (naive.steps.back().negated || !dice_.oneIn(4)) naive.within = dice_.between(0, 12) * kMillisecond;
    const std::string within = naive.within ? fmt::format("WITHIN {}", *naive.within / kMillisecond) : "";
    made_.query = fmt::format("PATTERN SEQ({}) WHERE {}() {{ {} }} {} RETURN {}", steps, naive.strategy,
                              fmt::join(conditions_, " AND "), within, addResults());
    return made_;
  }

 private:
  static char variable(std::size_t step) { return static_cast<char>('a' + step); }
  std::vector<PatternStep>& steps() { return made_.naive.steps; }

  std::string addSteps(std::size_t mostRepeats, std::size_t mostSteps) {
    std::vector<std::string> texts;
    for (std::size_t step = 0, count = 1 + dice_.below(mostSteps); step < count; ++step) {
      PatternStep& added = steps().emplace_back(PatternStep{dice_.below(types_.size())});
      added.negated = step > 0 && dice_.oneIn(4);
      added.repeats = !added.negated && mostRepeats > 0 && dice_.oneIn(2);
      if (added.repeats) --mostRepeats;
      texts.push_back(fmt::format(fmt::runtime(added.negated   ? "~({} {})"
                                               : added.repeats ? "{}+ {}[]"
                                                               : "{} {}"),
                                  types_[added.port], variable(step)));
    }
    return fmt::format("{}", fmt::join(texts, ", "));
  }

  Reading wholeStep(std::size_t step) {
    const char name = variable(step);
    const auto element = [step](std::size_t index, bool fromEnd) {
      return [=](const Binding& binding) {
        const std::vector<Values>& events = binding[step];
        return index < events.size() ? events[fromEnd ? events.size() - 1 - index : index][kV] : Value();
      };
    };
    switch (steps()[step].repeats ? dice_.between(1, 6) : 0) {
      case 0: return {fmt::format("{}.v", name), element(0, false)};
      case 1: return {fmt::format("{}[2].v", name), element(1, false)};
      case 2: return {fmt::format("{0}[{0}.LEN].v", name), element(0, true)};
      case 3: return {fmt::format("{0}[{0}.LEN-1].v", name), element(1, true)};
      case 4:
        return {fmt::format("{}.LEN", name), [step](const Binding& binding) { return std::ssize(binding[step]); }};
      default: {
        const std::string function = dice_.oneOf({"COUNT", "SUM", "MIN", "MAX"});
        return {fmt::format("{}({}[].v)", function, name),
                [=](const Binding& binding) { return tally(function, binding[step]); }};
      }
    }
  }

  /// A constant, or a value of another step that is known when `step` is decided.
  Reading otherThan(std::size_t step) {
    const std::size_t other = dice_.below(steps().size());
    if (!steps()[other].negated && (other < step || steps()[step].negated)) return wholeStep(other);
    const std::int64_t constant = dice_.between(0, 3);
    return {std::to_string(constant), [constant](const Binding&) { return constant; }};
  }

  /// Something of a step's elements so far, and how many of them it needs.
  std::pair<Reading, std::size_t> earlierElements(std::size_t step) {
    const char name = variable(step);
    const std::size_t back = dice_.below(4);
    if (back == 0)
      return {{fmt::format("{}[1].v", name), [=](const Binding& binding) { return binding[step][0][kV]; }}, 1};
    if (back < 3) {
      return {{fmt::format("{}[i-{}].v", name, back),
               [=](const Binding& binding) { return (*(binding[step].end() - back))[kV]; }},
              back};
    }
    const std::string function = dice_.oneOf({"AVG", "SUM", "MIN", "MAX"});
    return {{fmt::format("{}({}[..i-1].v)", function, name),
             [=](const Binding& binding) { return tally(function, binding[step]); }},
            1};
  }

  void addCondition(std::size_t step) {
    const std::string operation = dice_.oneOf({"=", "!=", "!=", "<=", ">=", ">"});
    const std::size_t form = steps()[step].repeats ? dice_.between(1, 5) : 0;
    if (form == 5) {
      const Reading whole = wholeStep(step);
      const Reading other = otherThan(step);
      conditions_.push_back(fmt::format("{} {} {}", whole.text, operation, other.text));
      made_.naive.finalConditions.emplace_back([=](const Binding& binding) {
        return applyOperation(whole.value(binding), operation, other.value(binding)) == Value(true);
      });
      return;
    }
    const std::pair<Reading, std::size_t> other =
        form >= 3 ? earlierElements(step) : std::pair(otherThan(step), std::size_t{0});
    const bool firstOnly = form == 1;
    conditions_.push_back(fmt::format("{}{}.v {} {}", variable(step),
                                      form == 0   ? ""
                                      : firstOnly ? "[1]"
                                                  : "[i]",
                                      operation, other.first.text));
    steps()[step].conditions.emplace_back([=](const Binding& binding, const Values& event) {
      if (binding[step].size() < other.second || (firstOnly && !binding[step].empty())) return true;
      return applyOperation(event[kV], operation, other.first.value(binding)) == Value(true);
    });
  }

  std::string addResults() {
    std::vector<std::string> texts;
    const auto add = [&](const Reading& reading, Type type) {
      made_.output.push_back({fmt::format("m{}", texts.size()), type});
      texts.push_back(fmt::format("{} AS {}", reading.text, made_.output.back().name));
      made_.naive.results.push_back(reading.value);
    };
    for (std::size_t step = 0; step < steps().size(); ++step) {
      if (steps()[step].negated) continue;
      const auto ofFirst = [&](std::string_view column, std::size_t index) {
        return Reading{fmt::format("{}{}.{}", variable(step), steps()[step].repeats ? "[1]" : "", column),
                       [=](const Binding& binding) { return binding[step][0][index]; }};
      };
      add(ofFirst("ts", 0), Type::Timestamp);
      add(ofFirst("k", 1), Type::String);
      add(ofFirst("x", 3), Type::Double);
      add(wholeStep(step), Type::Long);
    }
    return fmt::format("{}", fmt::join(texts, ", "));
  }

  Dice& dice_;
  const std::vector<std::string>& types_;
  RandomPattern made_;
  std::vector<std::string> conditions_;
};

}  // namespace

RandomPattern randomPattern(Dice& dice, const std::vector<std::string>& types, std::size_t events) {
  return PatternMaker(dice, types).make(events);
}

}  // namespace nostos::naive
