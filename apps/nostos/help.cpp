#include "apps/nostos/help.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "nostos/aggregate.h"
#include "nostos/connector.h"
#include "nostos/function.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::string wrapped(const std::string& text, std::size_t indent) {
  constexpr std::size_t kWidth = 100;
  std::string lines;
  std::string line;
  for (const std::string& word : std::vector<std::string>(absl::StrSplit(text, ' '))) {
    if (!line.empty() && indent + line.size() + word.size() >= kWidth)
      lines += std::string(indent, ' ') + std::exchange(line, "") + "\n";
    line += line.empty() ? word : " " + word;
  }
  return lines + std::string(indent, ' ') + line + "\n";
}

template <class Spec>
std::vector<std::string> namesOf(const Catalogue::Entries<Spec>& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.second->name);
  return names;
}

std::map<std::string, std::vector<const OperatorSpec*>> byFamily(const Catalogue& catalogue) {
  std::map<std::string, std::vector<const OperatorSpec*>> families;
  for (const auto& entry : catalogue.operators()) families[entry.second->family].push_back(entry.second.get());
  return families;
}

std::string inputsText(const OperatorSpec& spec) {
  if (spec.maxInputs == 0) return "no input";
  if (spec.minInputs != spec.maxInputs) return fmt::format("{} to {} inputs", spec.minInputs, spec.maxInputs);
  return fmt::format("{} input{}", spec.minInputs, spec.minInputs == 1 ? "" : "s");
}

std::string parametersText(const std::vector<ParameterSpec>& parameters) {
  std::string text;
  for (const ParameterSpec& parameter : parameters) {
    text += fmt::format("  {} ({}{})\n{}", parameter.name, parameter.kind, parameter.required ? ", required" : "",
                        wrapped(parameter.help, 6));
  }
  return text;
}

std::string operatorText(const OperatorSpec& spec) {
  std::string text = fmt::format("{} ({})\n{}", spec.name, inputsText(spec), wrapped(spec.help, 2));
  if (!spec.parameters.empty()) text += "\nParameters\n" + parametersText(spec.parameters);
  return spec.example.empty() ? text
                              : text + "\nExample\n  " + absl::StrReplaceAll(spec.example, {{"\n", "\n  "}}) + "\n";
}

/// A transport or a format.
template <class Spec>
std::string connectorText(const Spec& spec, const char* parameterName) {
  std::string text = fmt::format("{}='{}'\n{}", parameterName, spec.name, wrapped(spec.help, 2));
  if (!spec.sourceParameters.empty()) text += "\nParameters of ACCESS\n" + parametersText(spec.sourceParameters);
  if (!spec.sinkParameters.empty()) text += "\nParameters of SENDER\n" + parametersText(spec.sinkParameters);
  return text;
}

std::string cell(const std::string& text) { return absl::StrReplaceAll(text, {{"|", "\\|"}}); }

std::string operatorMarkdown(const OperatorSpec& spec) {
  std::string text = fmt::format("\n### {}\n\n{} Takes {}.\n", spec.name, spec.help, inputsText(spec));
  if (!spec.parameters.empty()) text += "\n| Parameter | Value | Meaning |\n|---|---|---|\n";
  for (const ParameterSpec& parameter : spec.parameters) {
    text += fmt::format("| `{}` | {}{} | {} |\n", parameter.name, cell(parameter.kind),
                        parameter.required ? ", required" : "", cell(parameter.help));
  }
  return spec.example.empty() ? text : text + "\n```pql\n" + spec.example + "\n```\n";
}

}  // namespace

std::string catalogueOverview(const Catalogue& catalogue) {
  std::string text;
  const auto section = [&](const std::string& title, const std::vector<std::string>& names) {
    text += title + ":\n" + wrapped(fmt::format("{}", fmt::join(names, " ")), 2);
  };
  for (const auto& [family, specs] : byFamily(catalogue)) {
    if (family == "Odysseus") continue;
    std::vector<std::string> names;
    for (const OperatorSpec* spec : specs) names.push_back(spec->name);
    section(family, names);
  }
  section("Transports", namesOf(catalogue.transports()));
  section("Formats", namesOf(catalogue.formats()));
  section("Aggregate functions", namesOf(catalogue.aggregates()));
  section("Functions", namesOf(catalogue.functions()));
  return text + "\n'nostos help NAME' describes one.\n";
}

std::string helpOn(const Catalogue& catalogue, const std::string& name) {
  const std::string key = lowerCase(name);
  std::vector<std::string> parts;
  if (catalogue.operators().contains(key)) parts.push_back(operatorText(*catalogue.operators().at(key)));
  if (catalogue.aggregates().contains(key)) {
    const AggregateSpec& spec = *catalogue.aggregates().at(key);
    parts.push_back(fmt::format("{} (a function of AGGREGATE)\n{}", spec.name, wrapped(spec.help, 2)));
  }
  if (catalogue.functions().contains(key)) {
    const FunctionSpec& spec = *catalogue.functions().at(key);
    parts.push_back(fmt::format("{}\n{}", spec.signature, wrapped(spec.help, 2)));
  }
  if (catalogue.transports().contains(key))
    parts.push_back(connectorText(*catalogue.transports().at(key), "transport"));
  if (catalogue.formats().contains(key)) parts.push_back(connectorText(*catalogue.formats().at(key), "protocol"));
  if (!parts.empty()) return fmt::format("{}", fmt::join(parts, "\n"));
  std::vector<std::string> names = namesOf(catalogue.operators());
  for (const auto& more : {namesOf(catalogue.aggregates()), namesOf(catalogue.functions())})
    names.insert(names.end(), more.begin(), more.end());
  throw UsageError(unknownName("operator or function", name, names));
}

std::string referenceMarkdown(const Catalogue& catalogue) {
  std::string text =
      "# Operators and functions\n\n<!-- Written by `nostos help --markdown` from the catalogue. Edit that instead. "
      "-->\n\n"
      "`nostos help NAME` shows one entry. Every operator also takes `name`, a label for messages and statistics. "
      "Unless an entry says otherwise, a row keeps its interval and a stream its order. The examples read a stream "
      "`plant` with the columns `ts`, `machine` and `temp`.\n";
  for (const auto& [family, specs] : byFamily(catalogue)) {
    text += fmt::format("\n## {}\n", family);
    for (const OperatorSpec* spec : specs) text += operatorMarkdown(*spec);
  }
  text += "\n## Transports and formats\n\n| Setting | Meaning |\n|---|---|\n";
  for (const auto& entry : catalogue.transports())
    text += fmt::format("| `transport='{}'` | {} |\n", entry.second->name, cell(entry.second->help));
  for (const auto& entry : catalogue.formats())
    text += fmt::format("| `protocol='{}'` | {} |\n", entry.second->name, cell(entry.second->help));
  text +=
      "\n## Aggregate functions\n\nThey skip nulls. With no values COUNT is 0 and the others are null.\n\n| Function | "
      "Result |\n|---|---|\n";
  for (const auto& entry : catalogue.aggregates())
    text += fmt::format("| `{}` | {} |\n", entry.second->name, cell(entry.second->help));
  text += "\n## Functions in expressions\n\n| Function | Result |\n|---|---|\n";
  for (const auto& entry : catalogue.functions())
    text += fmt::format("| `{}` | {} |\n", cell(entry.second->signature), cell(entry.second->help));
  return text;
}

}  // namespace nostos
