#include "operators/catalogue/bound_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"

namespace nostos {
namespace {

/// Text that no reader has understood may still name a column, so it counts together with the columns that it fits.
std::string unreadMeaning(const Literal& value, const std::vector<Stream>& inputs) {
  std::string text = value.toString();
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const Schema& schema = inputs[input].info.schema;
    for (std::size_t column = 0; column < schema.size(); ++column) {
      if (sameName(schema[column].name, value.text.str())) text += fmt::format("@{}.{}", input, column);
    }
  }
  return text;
}

/// Empty for what is the same as leaving the parameter out. A list of one is the same as its item.
std::string meaningOf(const Literal& value, const std::vector<Stream>& inputs) {
  if (value.meaning && *value.meaning) return **value.meaning;
  if (value.kind != Literal::Kind::List && value.kind != Literal::Kind::Map) return unreadMeaning(value, inputs);
  std::vector<std::string> parts;
  for (const Literal& item : value.items) {
    if (std::string part = meaningOf(item, inputs); part != "name") parts.push_back(std::move(part));
  }
  if (parts.size() < 2) return parts.empty() ? "" : parts[0];
  return fmt::format("[{}]", fmt::join(parts, ","));
}

}  // namespace

bool isTuningHint(std::string_view parameter) {
  constexpr std::array kHints{"heartbeatrate", "dumpAtValueCount", "cachesize",
                              "card",          "sweepAreaName",    "fastGrouping"};
  return std::ranges::any_of(kHints, [&](const char* hint) { return sameName(hint, parameter); });
}

void awaitMeaning(Literal& value) {
  value.meaning = std::make_shared<std::optional<std::string>>();
  for (Literal& item : value.items) awaitMeaning(item);
}

std::string structureOf(const PlanNode& node) {
  if (node.projection) return "MAP " + node.identity;
  if (node.selection) return "SELECT " + node.identity;
  if (!node.arguments) return node.kind + " " + (node.identity.empty() ? node.detail : node.identity);
  std::string text = node.kind;
  for (const Argument& argument : node.arguments->given) {
    const std::string meaning = sameName(argument.name, "name") ? "" : meaningOf(argument.value, node.inputs);
    if (!meaning.empty() && meaning != "name") text += fmt::format(" {}={}", lowerCase(argument.name), meaning);
  }
  const std::string& names = node.arguments->columnNames;
  return text + " " + node.identity.substr(node.identity.starts_with(names) ? names.size() : 0);
}

}  // namespace nostos
