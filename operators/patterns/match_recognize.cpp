// The logical MATCHRECOGNIZE: gives the names in its conditions and measures their meaning.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/typing.h"
#include "operators/patterns/recognizer.h"
#include "operators/relational/relational.h"

namespace nostos {
namespace {

class RecognizerBinder {
 public:
  explicit RecognizerBinder(const Call& call)
      : call_(call),
        plan_{.input = call.input().schema,
              .stored = call.input().schema,
              .partition = call.columns("partition"),
              .regex = compileRowRegex(call.get("pattern").text),
              .givesAllRows = call.flag("allRows", false),
              .place = call.place.toString()} {}

  PlanNode bind() {
    const SortOrder order = sortOrderOf(call_, "order_by");
    readSkip();
    readConditions();
    PlanNode node = endlessNode(call_, {inOrder(order)});
    node.outputs[0].isTable = false;
    node.outputs[0].schema = readOutputs(order);
    node.lineage.emplace(node.outputs[0].schema.size());
    node.readsColumns(0, plan_.givesAllRows ? everyColumn(plan_.input) : plan_.partition);
    for (const ExpressionPtr& value : plan_.values) node.readsColumns(0, columnsOf(*value));
    for (std::size_t i = 0; i < plan_.partition.size(); ++i) node.keys.push_back({{plan_.partition[i]}, {i}});
    node.times.resize(node.lineage->size());
    noteMeanings();
    node.timing = share(Timing{.ports = {{.least = shortestMatch()}}});
    node.growsWithoutBound = !plan_.within && repeatsWithoutLimit() && !call_.input().isTable;
    node.growthHint = plan_.within ? "shorten WITHIN or narrow the conditions"
                                   : "it keeps the rows of a match for as long as that can go on; add WITHIN";
    setSplitForm(node, "", std::bind_front(splitRecognizer, plan_));
    return node;
  }

 private:
  using Kind = RowReference::Kind;

  Stream inOrder(const SortOrder& order) {
    Stream input = call_.inputs[0];
    if (const Literal* within = call_.find("within")) {
      plan_.within = call_.positiveDuration("within");
      if (order.empty() ? input.info.isTable : order[0].type != Type::Timestamp || order[0].descending) {
        within->fail("WITHIN needs an order by a rising time");
      }
      if (!order.empty()) input = inTimeOrder(call_.node(), input, order[0].column);
    }
    return order.empty() ? input : sortedBy(call_.node(), input, order);
  }

  /// In rows. The states are visited breadth first.
  std::int64_t shortestMatch() const {
    const std::vector<RowRegex::State>& states = plan_.regex.states;
    std::vector<std::int64_t> rows(states.size());
    std::vector<std::uint32_t> reached{0};
    std::size_t visited = 0;
    for (; !states[reached[visited]].mayEnd(); ++visited) {
      for (const std::uint32_t next : states[reached[visited]].next) {
        if (rows[next] != 0) continue;
        rows[next] = rows[reached[visited]] + 1;
        reached.push_back(next);
      }
    }
    return rows[reached[visited]];
  }

  bool repeatsWithoutLimit() const {
    const std::vector<RowRegex::State>& states = plan_.regex.states;
    for (std::size_t state = 0; state < states.size(); ++state) {
      if (std::ranges::any_of(states[state].next, [&](std::uint32_t next) { return next <= state; })) return true;
    }
    return false;
  }

  std::optional<std::size_t> findVariable(std::string_view name) const {
    const std::vector<std::string>& all = plan_.regex.variables;
    const auto found = std::ranges::find_if(all, [&](const std::string& each) { return sameName(each, name); });
    return found == all.end() ? std::nullopt : std::optional<std::size_t>(found - all.begin());
  }

  std::size_t variableNamed(const std::string& name, const Place& place) const {
    const std::optional<std::size_t> variable = findVariable(name);
    if (!variable) throw PlanError(place, unknownName("pattern variable", name, plan_.regex.variables));
    return *variable;
  }

  void readSkip() {
    if (const Literal* skip = call_.find("skip")) {
      plan_.skip =
          static_cast<RecognizerPlan::Skip>(skip->asChoice({"past_last_row", "to_next_row", "to_first", "to_last"}));
    }
    if (plan_.skip < RecognizerPlan::Skip::ToFirst) return;
    const Literal& target = call_.get("skipTo");
    plan_.skipTo = variableNamed(target.asString(), target.place);
    target.means(std::to_string(plan_.skipTo));
  }

  std::vector<Literal> pairsOf(std::string_view parameter, const char* form) const {
    std::vector<Literal> entries =
        call_.find(parameter) != nullptr ? call_.get(parameter).asList() : std::vector<Literal>();
    for (const Literal& entry : entries) {
      if (entry.items.size() != 2) entry.fail(fmt::format("expected {}", form));
    }
    return entries;
  }

  static Syntax treeOf(const Literal& text) { return text.syntax ? *text.syntax : parseExpression(text.text); }

  void readConditions() {
    plan_.conditions.expressions.resize(plan_.regex.variables.size());
    for (const Literal& entry : pairsOf("define", "['variable', 'condition']")) {
      defined_ = variableNamed(entry.items[0].asString(), entry.items[0].place);
      ExpressionPtr& condition = plan_.conditions.expressions[*defined_];
      if (condition) entry.items[0].fail("this variable is defined twice");
      condition = typeCondition(treeOf(entry.items[1]), scopeFor(plan_.conditions, false));
    }
    defined_.reset();
    for (ExpressionPtr& condition : plan_.conditions.expressions) {
      if (!condition) condition = conjunctionOf({});
    }
  }

  Schema readOutputs(const SortOrder& order) {
    const auto addNew = [&](std::vector<std::size_t>& list, const std::vector<std::size_t>& columns) {
      std::ranges::copy_if(columns, std::back_inserter(list),
                           [&](std::size_t column) { return std::ranges::count(plan_.leading, column) == 0; });
    };
    plan_.leading = plan_.partition;
    if (plan_.givesAllRows) {
      addNew(plan_.leading, columnsOf(order));
      addNew(plan_.trailing, everyColumn(plan_.input));
    }
    Schema output;
    for (const std::size_t column : plan_.leading) output.push_back(plan_.input[column]);
    for (const Literal& entry : pairsOf("measures", "['expression', 'name']")) {
      const ExpressionPtr value = typeExpression(treeOf(entry.items[0]), scopeFor(plan_.measures, false));
      plan_.measures.expressions.push_back(value);
      output.push_back({.name = entry.items[1].asName(), .type = value->type, .unit = value->unit});
    }
    for (const std::size_t column : plan_.trailing) output.push_back(plan_.input[column]);
    if (output.empty()) call_.fail("a match needs at least one measure or partition column");
    return output;
  }

  Scope scopeFor(RowFormulas& formulas, bool isFinal) {
    return {
        call_.catalogue, call_.input().unit, [this, &formulas, isFinal](const Syntax& syntax) -> ExpressionPtr {
          if (syntax.kind == Syntax::Kind::Function && sameName(syntax.name, "final") && syntax.arguments.size() == 1) {
            if (defined_) throw PlanError(syntax.place, "FINAL may stand only in a measure");
            return typeExpression(syntax.arguments[0], scopeFor(formulas, true));
          }
          std::optional<RowReference> reference = referenceIn(syntax);
          if (!reference) return nullptr;
          reference->isFinal = isFinal;
          return columnFor(*reference, formulas);
        }};
  }

  ExpressionPtr columnFor(RowReference reference, RowFormulas& formulas) const {
    reference.isCurrent = defined_ && reference.kind == Kind::Last && reference.skipped == 0 &&
                          reference.variable.value_or(*defined_) == *defined_;
    if (reference.isCurrent) reference.variable.reset();
    const std::size_t position = std::ranges::find_if(formulas.references,
                                                      [&](const RowReference& known) {
                                                        reference.word = known.word;
                                                        return known == reference;
                                                      }) -
                                 formulas.references.begin();
    if (position == formulas.references.size()) {
      reference.word = std::exchange(formulas.words, formulas.words + reference.words());
      formulas.references.push_back(reference);
    }
    const bool keepsUnit = reference.column && reference.kind != Kind::Count;
    return std::make_shared<const Expression>(Expression{.kind = Expression::Kind::Column,
                                                         .type = reference.type(),
                                                         .column = position,
                                                         .unit = keepsUnit ? plan_.stored[*reference.column].unit : 0});
  }

  static std::int64_t offsetIn(const Syntax& call, std::int64_t usual) {
    constexpr std::int64_t kFurthest = 1000;
    if (call.arguments.size() == 1) return usual;
    const auto* offset = call.arguments.size() == 2 ? std::get_if<std::int64_t>(&call.arguments[1].constant) : nullptr;
    if (offset == nullptr || *offset < 0 || *offset > kFurthest) {
      throw PlanError(call.place,
                      fmt::format("{} takes a value, and perhaps a number of rows up to {}", call.name, kFurthest));
    }
    return *offset;
  }

  std::optional<RowReference> referenceIn(const Syntax& syntax) {
    if (syntax.kind == Syntax::Kind::Name) return reading(Kind::Last, syntax);
    const std::string name = lowerCase(syntax.name);
    const std::vector<Syntax>& arguments = syntax.arguments;
    if (name == "next")
      throw PlanError(syntax.place, "NEXT is not supported; give the next row a variable, and read this one with PREV");
    if (name == "classifier" || name == "match_number") {
      if (defined_ || !arguments.empty())
        throw PlanError(syntax.place, fmt::format("{}() may stand only in a measure", syntax.name));
      return RowReference{name == "classifier" ? Kind::Classifier : Kind::MatchNumber};
    }
    if (name == "prev") {
      const std::int64_t back = offsetIn(syntax, 1);
      const bool isNested = arguments[0].kind == Syntax::Kind::Function &&
                            (sameName(arguments[0].name, "first") || sameName(arguments[0].name, "last"));
      RowReference reference = isNested ? *referenceIn(arguments[0]) : reading(Kind::Last, arguments[0]);
      reference.back = back;
      return reference;
    }
    if (name == "first" || name == "last") {
      const std::int64_t skipped = offsetIn(syntax, 0);
      RowReference reference = reading(name == "first" ? Kind::First : Kind::Last, arguments[0]);
      reference.skipped = skipped;
      return reference;
    }
    if (name == "count" && arguments.empty()) return RowReference{Kind::Count};
    if (name == "countrows" && arguments.size() == 1)
      return RowReference{Kind::Count, variableNamed(arguments[0].name, arguments[0].place)};
    constexpr std::array<std::string_view, 5> kAggregates{"count", "sum", "avg", "min", "max"};
    const auto* found = std::ranges::find(kAggregates, name);
    if (found == kAggregates.end() || arguments.size() != 1) return std::nullopt;
    const RowReference reference =
        reading(static_cast<Kind>(static_cast<int>(Kind::Count) + (found - kAggregates.begin())), arguments[0]);
    if ((name == "sum" || name == "avg") && !isNumeric(reference.columnType))
      throw PlanError(syntax.place, fmt::format("{} needs numbers", syntax.name));
    return reference;
  }

  /// `value` reads one row, so it is computed for each row once and stored.
  RowReference reading(Kind kind, const Syntax& value) {
    std::vector<std::optional<std::size_t>> variables;
    const auto resolve = [&](const Syntax& part) -> ExpressionPtr {
      if (part.kind != Syntax::Kind::Name) return nullptr;
      const std::size_t dot = part.name.find('.');
      const std::optional<std::size_t> variable =
          dot == std::string::npos ? std::nullopt : findVariable(part.name.substr(0, dot));
      variables.push_back(variable);
      if (variable != variables[0])
        throw PlanError(part.place, "the columns within this function must all have the same pattern variable");
      return columnOf(plan_.input,
                      findColumn(plan_.input, variable ? part.name.substr(dot + 1) : part.name, part.place));
    };
    const ExpressionPtr typed = typeExpression(value, {call_.catalogue, call_.input().unit, resolve});
    const std::size_t position = std::ranges::find(plan_.values, expressionIdentity(*typed),
                                                   [](const auto& each) { return expressionIdentity(*each); }) -
                                 plan_.values.begin();
    if (position == plan_.values.size()) {
      plan_.values.push_back(typed);
      plan_.stored.push_back({.type = typed->type, .unit = typed->unit});
    }
    return {kind, variables.empty() ? std::nullopt : variables[0], plan_.input.size() + position, typed->type};
  }

  /// For the key of its saved state, which no name is part of unless CLASSIFIER shows it.
  void noteMeanings() const {
    std::string meaning;
    for (const RowRegex::State& state : plan_.regex.states)
      meaning += fmt::format("{}>{};", state.variable, fmt::join(state.next, ","));
    for (const ExpressionPtr& value : plan_.values) meaning += expressionIdentity(*value);
    for (const RowFormulas* formulas : {&plan_.conditions, &plan_.measures}) {
      for (const ExpressionPtr& expression : formulas->expressions) meaning += expressionIdentity(*expression);
      for (const RowReference& each : formulas->references) {
        meaning += fmt::format("({} {} {} {} {} {})", static_cast<int>(each.kind),
                               each.variable.value_or(RowRegex::kMostVariables), each.column.value_or(0), each.skipped,
                               each.back, each.isFinal);
        if (each.kind == Kind::Classifier) meaning += fmt::format("{}", fmt::join(plan_.regex.variables, ","));
      }
    }
    call_.get("pattern").means(meaning);
    for (const char* parameter : {"define", "measures"}) {
      if (const Literal* given = call_.find(parameter)) given->means("");
    }
  }

  const Call& call_;
  RecognizerPlan plan_;
  /// The variable whose condition is being read.
  std::optional<std::size_t> defined_;
};

}  // namespace

OperatorSpec matchRecognizeSpec() {
  return {
      .name = "MATCHRECOGNIZE",
      .family = "Patterns",
      .help =
          "SQL's MATCH_RECOGNIZE: the partition's columns and the measures for each match of a regular expression "
          "over neighbouring rows. A match starts at the instant that decides it.",
      .example =
          "dips = MATCHRECOGNIZE({pattern='S D+ U', define=[['D', 'temp < prev(temp)'], ['U', 'temp > prev(temp)']],\n"
          "                       measures=[['min(D.temp)', 'low']], partition=['machine'], within='1h'}, plant)",
      .parameters =
          {{"pattern", "text",
            "Variables, brackets, `|`, and `*`, `+`, `?` and `{n,m}`, which a further `?` makes reluctant.", true},
           {"define", "list", "Each is ['variable', 'condition']. A variable without one takes any row."},
           {"measures", "list",
            "Each is ['expression', 'name']. Conditions and measures may use `A.column`, prev, first, last, count, "
            "sum, "
            "avg, min, max and `countRows(A)`, and measures also classifier(), match_number() and final(x)."},
           {"partition", "columns", "Each partition is a sequence of its own."},
           {"order_by", "list", kSortOrderHelp},
           {"allRows", "Boolean", "A row for each row of a match, with the input's other columns."},
           {"skip", "word",
            "Where the search goes on: 'past_last_row' (the default), 'to_next_row', 'to_first' or 'to_last'."},
           {"skipTo", "name", "The variable for the last two."},
           {"within", "duration", "The longest time from a match's first row to its last, inclusive."}},
      .bind = [](const Call& call) { return RecognizerBinder(call).bind(); }};
}

}  // namespace nostos
