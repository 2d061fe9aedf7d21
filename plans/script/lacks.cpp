#include "plans/script/lacks.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "operators/catalogue/bound_arguments.h"
#include "operators/expressions/syntax.h"
#include "plans/script/odysseus.h"

namespace nostos {
namespace {

class LackFinder {
 public:
  LackFinder(Call call, std::vector<PlanError>& lacks) : call_(std::move(call)), lacks_(lacks) {}

  void run() {
    const Catalogue& catalogue = call_.catalogue;
    if (odysseus::hasOperator(catalogue, call_.kind)) {
      if (!sameName(call_.kind, "ASSUREHEARTBEAT")) return checkForeignSettings();
      call_.kind = "HEARTBEAT";
    }
    if (!catalogue.operators().contains(lowerCase(call_.kind))) return note(call_.place, "operator", call_.kind);
    spec_ = &catalogue.findOperator(call_.kind, call_.place);
    try {
      odysseus::respell(call_);
    } catch (const PlanError& error) {
      lacks_.push_back(error);
    }
    for (const Argument& argument : call_.arguments) checkSetting(argument.name, argument.place, argument.value);
  }

 private:
  void note(const Place& place, const std::string& what, const std::string& name) {
    lacks_.emplace_back(place, fmt::format("unknown {} '{}'", what, excerpt(name)));
  }

  /// For an operator that only Odysseus has.
  void checkForeignSettings() {
    for (const Argument& argument : call_.arguments) checkAccepted(argument.name, argument.place);
  }

  void checkAccepted(const std::string& name, const Place& place) {
    if (!sameName(name, "name") && !isTuningHint(name) && !odysseus::hasSetting(call_.kind, name))
      note(place, absl::AsciiStrToUpper(call_.kind) + " parameter", name);
  }

  void checkSetting(const std::string& name, const Place& place, const Literal& value) {
    const std::string family = name.substr(0, name.find('.')) + ".NAME";
    const auto parameter = std::ranges::find_if(spec_->parameters, [&](const ParameterSpec& each) {
      return sameName(each.name, name) || sameName(each.name, family);
    });
    if (parameter != spec_->parameters.end()) return checkValue(*parameter, value);
    checkAccepted(name, place);
  }

  void checkValue(const ParameterSpec& parameter, const Literal& value) {
    const Catalogue& catalogue = call_.catalogue;
    const std::string& text = value.text.str();
    if (parameter.name == "transport" && !catalogue.transports().contains(lowerCase(text)))
      note(value.place, "transport", text);
    if (parameter.name == "protocol" && !catalogue.formats().contains(lowerCase(text)))
      note(value.place, "protocol", text);
    for (const Literal& entry : value.asList()) {
      const Literal& first = entry.items.empty() ? entry : entry.items[0];
      if (parameter.kind.starts_with("predicate") || parameter.kind.starts_with("expression")) checkFunctions(first);
      if (entry.items.size() < 2) continue;
      if (parameter.name == "options") checkSetting(first.text.str(), first.place, entry.items[1]);
      if (parameter.name == "aggregations") checkAggregate(first);
      if (parameter.name == "schema") checkType(entry.items.back());
    }
  }

  void checkAggregate(const Literal& function) {
    const std::string name = lowerCase(function.text.str());
    const bool isPercentile = name.starts_with('p') && absl::ascii_isdigit(name.c_str()[1]);
    if (!isPercentile && !call_.catalogue.aggregates().contains(name) && !odysseus::hasAggregate(name))
      note(function.place, "aggregate function", function.text.str());
  }

  void checkType(const Literal& type) {
    const std::string name = lowerCase(type.text.str());
    if (!typeNamed(name) && !name.starts_with("starttimestamp") && !name.starts_with("endtimestamp"))
      note(type.place, "type", type.text.str());
  }

  void checkFunctions(const Literal& expression) {
    try {
      checkFunctions(parseExpression(expression.text));
    } catch (const PlanError&) {  // NOLINT(bugprone-empty-catch): it may be a column's name, which needs no syntax.
    }
  }

  void checkFunctions(const Syntax& syntax) {
    if (syntax.kind == Syntax::Kind::Function && !call_.catalogue.functions().contains(lowerCase(syntax.name)))
      note(syntax.place, "function", syntax.name);
    for (const Syntax& argument : syntax.arguments) checkFunctions(argument);
  }

  Call call_;
  std::vector<PlanError>& lacks_;
  const OperatorSpec* spec_ = nullptr;
};

}  // namespace

void findLacks(Call call, std::vector<PlanError>& lacks) { LackFinder(std::move(call), lacks).run(); }

}  // namespace nostos
