#include "plans/sql/create_alert.h"

#include <fmt/format.h>

#include "nostos/text.h"
#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kMostAlertColumns = 1000;

class AlertParser {
 public:
  explicit AlertParser(Parser& parser)
      : parser_(parser), tokens_(parser.tokens), alert_{.rows = {.place = tokens_.place()}} {}

  AlertStatement parse() {
    tokens_.expect("ON");
    parser_.wordsAfterItem = {"PER", "FIRE", "RESOLVE", "FORGET", "REPORT"};
    parseFrom(parser_, alert_.rows);
    if (tokens_.accept("PER")) alert_.keys = items("PER");
    if (!tokens_.acceptBoth("FIRE", "WHEN"))
      tokens_.failExpecting(alert_.keys.empty() ? "PER or FIRE WHEN" : "FIRE WHEN");
    if (tokens_.acceptBoth("SILENT", "FOR")) {
      duration("silentFor");
    } else {
      condition("fire");
      if (tokens_.accept("FOR")) duration("fireFor");
    }
    for (bool resolves = false, forgets = false;;) {
      if (!resolves && tokens_.accept("RESOLVE")) {
        resolves = true;
        if (tokens_.accept("WHEN")) condition("resolve");
        if (tokens_.accept("FOR")) duration("resolveFor");
      } else if (!forgets && tokens_.accept("FORGET")) {
        forgets = true;
        tokens_.expect("AFTER");
        duration("forgetAfter");
      } else if (alert_.reports.empty() && tokens_.accept("REPORT")) {
        alert_.reports = items("REPORT");
      } else {
        parser_.wordsAfterItem.clear();
        return std::move(alert_);
      }
    }
  }

 private:
  void duration(const char* parameter) { alert_.durations.emplace_back(parameter, tokens_.takeDuration()); }
  void condition(const char* parameter) { alert_.conditions.emplace_back(parameter, parseValue(parser_, alert_.rows)); }

  std::vector<SelectItem> items(const char* clause) {
    std::vector<SelectItem> list;
    do {
      checkLength(list.size(), kMostAlertColumns, clause, tokens_);
      const SelectItem& item = list.emplace_back(parseItem(parser_, alert_.rows));
      if (item.isStar) throw PlanError(item.expression.place, fmt::format("{} takes no *", clause));
    } while (tokens_.accept(","));
    return list;
  }

  Parser& parser_;
  SqlTokens& tokens_;
  AlertStatement alert_;
};

class AlertTranslator {
 public:
  AlertTranslator(Translation& translation, const AlertStatement& alert)
      : translation_(translation), steps_(translation.steps), alert_(alert), place_(alert.rows.place) {}

  Stream run() {
    rows_ = translateFromAndWhere(translation_, alert_.rows, fields_);
    Parameters parameters = alert_.durations;
    for (const auto& [parameter, condition] : alert_.conditions)
      parameters.emplace_back(parameter, expressionLiteral(ofOneRow(condition), rows_.stream.info.unit));
    const Stream input = withKeys(cutIntoHops(steps_, rows_));
    parameters.emplace_back("group_by", namesLiteral(keyFields_, place_));
    for (const char* name : {"state", "since", "at"}) outputs_.push_back({nameAt(place_, name), name});
    for (const SelectItem& item : alert_.reports) {
      const std::string name = item.alias.empty() ? item.text : item.alias;
      addOutput(reported(translation_.resolve(item.expression, rows_.columns), input), name, item);
    }
    parameters.emplace_back("report", listLiteral(entries_, place_));
    return steps_.map(steps_.apply("ALERT", place_, std::move(parameters), {input}), outputs_, false);
  }

 private:
  Syntax ofOneRow(const Syntax& value) const {
    return replaceParts(value, [&](const Syntax& part) -> std::optional<Syntax> {
      if (isAggregate(part) || isOver(part) || isSubquery(part) || isScalarSubquery(part)) {
        throw PlanError(part.place,
                        "this clause looks at one row; compute the value in a query after ON, as in "
                        "ON (SELECT machine, avg(temp) AS mean FROM plant [RANGE 5 MINUTES] GROUP BY machine)");
      }
      return isName(part) ? std::optional(translation_.resolveWithAliases(part, alert_.keys, rows_.columns))
                          : std::nullopt;
    });
  }

  static bool isOwnColumn(const std::string& name) {
    return std::ranges::any_of(std::array{"alert", "state", "since", "at"},
                               [&](const char* own) { return sameName(name, own); });
  }

  void addOutput(Syntax value, const std::string& name, const SelectItem& item) {
    if (isOwnColumn(name) ||
        std::ranges::any_of(outputs_, [&](const Computed& each) { return sameName(each.name, name); }))
      throw PlanError(item.expression.place,
                      fmt::format("the alert already has a column '{}'; give this one another name with AS", name));
    outputs_.push_back({std::move(value), name});
  }

  Stream withKeys(const Stream& input) {
    outputs_.push_back({nameAt(place_, "alert"), "alert"});
    std::vector<Computed> added;
    for (const SelectItem& item : alert_.keys) {
      const Syntax& key = keys_.emplace_back(ofOneRow(item.expression));
      const SqlColumn* column = isName(item.expression) ? columnNamed(rows_.columns, item.expression) : nullptr;
      const bool isColumn = isName(key) && !isOwnColumn(key.name);
      keyFields_.push_back(isColumn ? key.name : added.emplace_back(Computed{key, fields_.claim("key")}).name);
      addOutput(nameAt(place_, keyFields_.back()),
                !item.alias.empty() ? item.alias
                : column != nullptr ? column->name
                                    : item.text,
                item);
    }
    return steps_.map(input, added, true);
  }

  /// The same value, read from ALERT's result.
  Syntax reported(const Syntax& value, const Stream& input) {
    return replaceParts(value, [&](const Syntax& part) -> std::optional<Syntax> {
      const auto key = std::ranges::find_if(keys_, [&](const Syntax& each) { return sameSyntax(each, part); });
      if (key != keys_.end()) return nameAt(part.place, keyFields_[key - keys_.begin()]);
      if (isName(part))
        throw PlanError(part.place,
                        fmt::format("'{0}' must be in PER, or within an aggregate such as last({0})", part.name));
      if (!isAggregate(part)) return std::nullopt;
      const bool isDistinct = part.kind == Syntax::Kind::DistinctAggregate;
      if (isDistinct && part.name != "COUNT") refuse(part.place, "DISTINCT in REPORT", "only COUNT takes it");
      const std::string field = fields_.claim("report");
      entries_.push_back(
          listLiteral({textLiteral(isDistinct ? "COUNT_DISTINCT" : part.name, part.place),
                       argumentsLiteral(part.name, part.arguments, input, part.place), textLiteral(field, part.place)},
                      part.place));
      return nameAt(part.place, field);
    });
  }

  Translation& translation_;
  const Steps& steps_;
  const AlertStatement& alert_;
  const Place& place_;
  FieldNames fields_;
  Rows rows_;
  std::vector<Syntax> keys_;
  std::vector<std::string> keyFields_;
  std::vector<Literal> entries_;
  std::vector<Computed> outputs_;
};

}  // namespace

AlertStatement parseAlert(Parser& parser) { return AlertParser(parser).parse(); }

Stream translateAlert(Translation& translation, const AlertStatement& alert) {
  return AlertTranslator(translation, alert).run();
}

}  // namespace nostos::sql
