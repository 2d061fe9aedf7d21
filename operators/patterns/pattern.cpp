#include "operators/patterns/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/typing.h"
#include "operators/patterns/mention.h"

namespace nostos {
namespace {

/// The position of an item, which is added if it is new.
template <class T>
std::size_t intern(std::vector<T>& items, const T& item) {
  const std::size_t position = std::ranges::find(items, item) - items.begin();
  if (position == items.size()) items.push_back(item);
  return position;
}

bool sameColumns(const Schema& a, const Schema& b) {
  return std::ranges::equal(
      a, b, [](const Field& x, const Field& y) { return sameName(x.name, y.name) && x.type == y.type; });
}

/// A stream's own name comes before its type, and that before the names further up, so that a stream and a selection
/// from it can be told apart.
std::vector<std::size_t> portsOfType(const std::vector<Stream>& inputs, const PatternSyntax::Name& type) {
  std::array<std::vector<std::size_t>, 3> byNearness;
  std::vector<std::string> valid;
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    const Stream& input = inputs[port];
    const auto isType = [&](const std::string& name) { return sameName(name, type.text); };
    const auto stemsFromType = [&](const Field& field) { return std::ranges::any_of(field.qualifiers, isType); };
    if (isType(input.name)) byNearness[0].push_back(port);
    if (isType(input.info.typeName)) byNearness[1].push_back(port);
    if (std::ranges::any_of(input.info.schema, stemsFromType)) byNearness[2].push_back(port);
    if (!input.name.empty()) intern(valid, input.name);
    if (!input.info.typeName.empty()) intern(valid, input.info.typeName);
  }
  for (const std::vector<std::size_t>& ports : byNearness) {
    for (const std::size_t port : ports) {
      if (sameColumns(inputs[port].info.schema, inputs[ports[0]].info.schema)) continue;
      throw PlanError(
          type.place,
          fmt::format("'{}' fits inputs with different columns; name them with RENAME({{type=...}})", type.text));
    }
    if (!ports.empty()) return ports;
  }
  throw PlanError(type.place, unknownName("event type", type.text, valid));
}

class PatternBinder {
 public:
  explicit PatternBinder(const Call& call)
      : call_(call), syntax_(parsePattern(call.get("query").text, call.input().unit)) {}

  Pattern bind() {
    pattern_.strategy = syntax_.strategy;
    pattern_.within = syntax_.within;
    pattern_.oneMatchPerInstance = call_.flag("oneMatchPerInstance", false);
    for (const Stream& input : call_.inputs) {
      pattern_.inputs.push_back(input.info.schema);
      pattern_.used.emplace_back(input.info.schema.size(), false);
    }
    for (const PatternSyntax::Step& step : syntax_.steps) addStep(step);
    for (std::size_t port = 0; port < call_.inputs.size(); ++port) addKeys(port, true);
    for (std::size_t port = 0; port < call_.inputs.size(); ++port) addKeys(port, false);
    for (const Syntax& condition : syntax_.conditions) addCondition(condition);
    for (std::size_t step = 0; step < written_.size(); ++step) addNegation(step);
    for (const PatternSyntax::Term& term : syntax_.terms) addResult(term);
    return std::move(pattern_);
  }

 private:
  /// A step as written, negated or not.
  struct Written {
    std::size_t gate;
    /// The position in Pattern::steps of this step, or of the one that a negation follows.
    std::size_t step;
    bool mentionsLaterStep = false;
  };

  /// When an expression is computed: with an event on offer to a written step, or with none.
  struct Moment {
    std::optional<std::size_t> offeredTo{};
    bool extends = false;
  };

  void addStep(const PatternSyntax::Step& step) {
    const std::size_t gate = pattern_.gates.size();
    pattern_.gates.resize(gate + (step.repeats ? 2 : 1), {.ports = portsOfType(call_.inputs, step.type)});
    if (!step.negated) pattern_.steps.push_back({gate, step.repeats ? std::optional(gate + 1) : std::nullopt});
    written_.push_back({gate, pattern_.steps.size() - 1});
  }

  void addNegation(std::size_t step) {
    if (!syntax_.steps[step].negated) return;
    const Written& written = written_[step];
    if (written.mentionsLaterStep) return pattern_.lateNegations.push_back({written.gate, written.step});
    pattern_.steps[written.step].negations.push_back(written.gate);
  }

  /// An input that no step names only interrupts contiguity, so it need not have the columns.
  void addKeys(std::size_t port, bool ifNamed) {
    pattern_.keys.resize(call_.inputs.size());
    const auto reads = [&](const Gate& gate) { return std::ranges::count(gate.ports, port) > 0; };
    if (std::ranges::any_of(pattern_.gates, reads) != ifNamed) return;
    const Schema& schema = pattern_.inputs[port];
    std::vector<std::size_t> columns;
    for (const PatternSyntax::Name& key : syntax_.keys) {
      if (!ifNamed && std::ranges::none_of(schema, [&](const Field& field) { return sameName(field.name, key.text); }))
        return;
      const std::size_t column = findColumn(schema, key.text, key.place);
      const Type type = isIntegral(schema[column].type) ? Type::Long : schema[column].type;
      if (pattern_.keyTypes.size() == columns.size()) pattern_.keyTypes.push_back(type);
      if (const Type other = pattern_.keyTypes[columns.size()]; type != other) {
        throw PlanError(key.place, fmt::format("'{}' is a {} in one input and a {} in another; convert one with MAP",
                                               key.text, typeName(other), typeName(type)));
      }
      pattern_.used[port][column] = true;
      columns.push_back(column);
    }
    pattern_.keys[port] = std::move(columns);
  }

  void addCondition(const Syntax& condition) {
    const std::vector<Mention> mentions = allMentionsIn(condition, syntax_);
    const std::size_t last = mentions.empty() ? 0 : std::ranges::max(mentions, {}, &Mention::step).step;
    const auto negated =
        std::ranges::find_if(mentions, [&](const Mention& each) { return syntax_.steps[each.step].negated; });
    if (negated != mentions.end()) {
      written_[negated->step].mentionsLaterStep |= last > negated->step;
      return addToGate(condition, {negated->step});
    }
    const auto lastStepHas = [&](auto test) {
      return std::ranges::any_of(mentions,
                                 [&](const Mention& each) { return each.step == last && std::invoke(test, each); });
    };
    if (lastStepHas(&Mention::concernsEachElement)) {
      addToGate(condition, {last, true});
      if (!lastStepHas([](const Mention& each) { return each.kind != Mention::Kind::Current; }))
        addToGate(condition, {last});
      return;
    }
    if (!lastStepHas(&Mention::needsWholeStep)) return addToGate(condition, {last});
    // A step is whole when the run leaves it.
    for (std::size_t next = last + 1; next < syntax_.steps.size(); ++next) {
      if (!syntax_.steps[next].negated) return addToGate(condition, {next});
    }
    Formulas& acceptance = pattern_.acceptance;
    acceptance.expressions.push_back(typeCondition(condition, scopeAt({}, acceptance.references)));
  }

  void addToGate(const Syntax& condition, const Moment& moment) {
    Gate& gate = pattern_.gates[written_[*moment.offeredTo].gate + (moment.extends ? 1 : 0)];
    std::vector<Reference> references;
    ExpressionPtr typed = typeCondition(condition, scopeAt(moment, references));
    typed = waivedWithoutEarlierElements(std::move(typed), condition, references);
    const bool isLocal =
        std::ranges::all_of(references, [](const Reference& each) { return each.kind == Reference::Kind::Offered; });
    typed = substituteColumns(typed, [&](const Expression& column) {
      const Reference& reference = references[column.column];
      return columnExpression(isLocal ? reference.column : intern(gate.joint.references, reference), column.type);
    });
    (isLocal ? gate.local : gate.joint.expressions).push_back(foldConstants(typed));
  }

  /// A condition on a[i-k] holds for the first k elements.
  ExpressionPtr waivedWithoutEarlierElements(ExpressionPtr typed, const Syntax& condition,
                                             std::vector<Reference>& references) const {
    Mention furthest;
    for (const Mention& mention : allMentionsIn(condition, syntax_)) {
      if (mention.kind == Mention::Kind::Earlier && mention.k > furthest.k) furthest = mention;
    }
    if (furthest.k < 2) return typed;
    const std::size_t length = intern(references, {Reference::Kind::Length, Type::Long, written_[furthest.step].step});
    const ExpressionPtr tooShort =
        bindOperator({.name = "<",
                      .arguments = {columnExpression(length, Type::Long),
                                    literalExpression(static_cast<std::int64_t>(furthest.k))}});
    return bindOperator({.name = "or", .arguments = {tooShort, std::move(typed)}});
  }

  void addResult(const PatternSyntax::Term& term) {
    Formulas& results = pattern_.results;
    const ExpressionPtr value = typeExpression(term.value, scopeAt({}, results.references));
    results.expressions.push_back(foldConstants(value));
    pattern_.output.push_back({.name = term.name, .type = value->type, .unit = value->unit});
  }

  Scope scopeAt(Moment moment, std::vector<Reference>& references) {
    return {call_.catalogue, call_.input().unit, [this, moment, &references](const Syntax& syntax) -> ExpressionPtr {
              const std::optional<Mention> mention = mentionIn(syntax, syntax_);
              if (!mention) return nullptr;
              checkAvailable(*mention, moment);
              const Reference reference = referenceTo(*mention, moment);
              return std::make_shared<const Expression>(Expression{.kind = Expression::Kind::Column,
                                                                   .type = reference.type,
                                                                   .column = intern(references, reference),
                                                                   .unit = unitOf(*mention, reference)});
            }};
  }

  Duration unitOf(const Mention& mention, const Reference& reference) const {
    const bool counts =
        reference.kind == Reference::Kind::Length ||
        (reference.kind == Reference::Kind::Tally && pattern_.tallies[reference.index].kind == Tally::Kind::Count);
    return counts ? 0 : pattern_.inputs[pattern_.gates[written_[mention.step].gate].ports[0]][reference.column].unit;
  }

  void checkAvailable(const Mention& mention, const Moment& moment) const {
    const PatternSyntax::Step& step = syntax_.steps[mention.step];
    const bool onOffer = moment.offeredTo == mention.step;
    const auto fail = [&](std::string_view cause) {
      throw PlanError(mention.place, fmt::format(fmt::runtime(cause), step.variable.text));
    };
    if (step.negated && !onOffer)
      fail("'{0}' is negated, so it cannot be returned or compared with another negated step");
    if (mention.concernsEachElement() && !onOffer) {
      fail("here '{0}' is complete and i has no meaning; write {0}[{0}.LEN] or an aggregate over {0}[]");
    }
    if (mention.needsWholeStep() && onOffer) fail("a condition on {0}[i] cannot see all of '{0}'; write {0}[..i-1]");
  }

  Reference referenceTo(const Mention& mention, const Moment& moment) {
    const std::size_t step = written_[mention.step].step;
    if (mention.column.empty()) return {Reference::Kind::Length, Type::Long, step};
    const std::vector<std::size_t>& ports = pattern_.gates[written_[mention.step].gate].ports;
    const Schema& schema = pattern_.inputs[ports[0]];
    const std::size_t column = findColumn(schema, mention.column, mention.place);
    for (const std::size_t port : ports) pattern_.used[port][column] = true;
    const Type type = schema[column].type;
    const auto tallied = [&](Tally::Kind kind, Type resultType, std::size_t element) {
      return Reference{Reference::Kind::Tally, resultType, step, column,
                       intern(pattern_.tallies, {kind, step, column, type, element})};
    };
    switch (mention.kind) {
      case Mention::Kind::Current: return {Reference::Kind::Offered, type, 0, column};
      case Mention::Kind::Earlier: return {Reference::Kind::FromLast, type, step, column, mention.k - 1};
      case Mention::Kind::FromLast: return {Reference::Kind::FromLast, type, step, column, mention.k};
      case Mention::Kind::Nth: return tallied(Tally::Kind::Nth, type, mention.k);
      case Mention::Kind::First:
        if (moment.offeredTo == mention.step && !moment.extends) return {Reference::Kind::Offered, type, 0, column};
        if (!syntax_.steps[mention.step].repeats) return {Reference::Kind::FromLast, type, step, column};
        return tallied(Tally::Kind::Nth, type, 1);
      default: return tallied(mention.aggregate, aggregateType(mention, type), 0);
    }
  }

  static Type aggregateType(const Mention& mention, Type type) {
    if (mention.aggregate == Tally::Kind::Count) return Type::Long;
    if (mention.aggregate != Tally::Kind::Sum && mention.aggregate != Tally::Kind::Average) return type;
    if (!isNumeric(type) && type != Type::Boolean) {
      throw PlanError(mention.place,
                      fmt::format("sum and avg need numbers, but '{}' is a {}", mention.column, typeName(type)));
    }
    return mention.aggregate == Tally::Kind::Average || type == Type::Double ? Type::Double : Type::Long;
  }

  const Call& call_;
  PatternSyntax syntax_;
  Pattern pattern_;
  std::vector<Written> written_;
};

}  // namespace

Pattern bindPattern(const Call& call) {
  if (call.get("query").kind != Literal::Kind::String) call.get("query").fail("expected a pattern in quotes");
  return PatternBinder(call).bind();
}

}  // namespace nostos
