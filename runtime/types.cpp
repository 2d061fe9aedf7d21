#include "nostos/types.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace nostos {
namespace {

constexpr std::array<std::pair<const char*, Type>, 9> kTypeNames{{
    {"Boolean", Type::Boolean},
    {"Integer", Type::Integer},
    {"Long", Type::Long},
    {"Double", Type::Double},
    {"String", Type::String},
    {"Timestamp", Type::Timestamp},
    {"Byte", Type::Integer},
    {"Short", Type::Integer},
    {"Float", Type::Double},
}};

/// The first of a column's qualifiers that none of its namesakes has.
const std::string* ownQualifier(const Schema& schema, std::size_t column, const std::vector<std::size_t>& namesakes) {
  for (const std::string& qualifier : schema[column].qualifiers) {
    const auto hasItToo = [&](std::size_t other) {
      return other != column && std::ranges::count(schema[other].qualifiers, qualifier) > 0;
    };
    if (std::ranges::none_of(namesakes, hasItToo)) return &qualifier;
  }
  return nullptr;
}

}  // namespace

std::string_view typeName(Type type) { return kTypeNames[static_cast<std::size_t>(type)].first; }

std::optional<Type> typeNamed(std::string_view name) {
  for (const auto& [spelling, type] : kTypeNames) {
    if (absl::EqualsIgnoreCase(spelling, {name.data(), name.size()})) return type;
  }
  return std::nullopt;
}

std::vector<std::string> columnHeaders(const Schema& schema) {
  std::map<std::string, std::vector<std::size_t>> byName;
  for (std::size_t i = 0; i < schema.size(); ++i) byName[absl::AsciiStrToLower(schema[i].name)].push_back(i);
  std::vector<std::string> headers(schema.size());
  for (const auto& [name, columns] : byName) {
    for (const std::size_t column : columns) {
      const std::string* qualifier = columns.size() > 1 ? ownQualifier(schema, column, columns) : nullptr;
      headers[column] = qualifier != nullptr ? *qualifier + "." + schema[column].name : schema[column].name;
    }
  }
  return headers;
}

}  // namespace nostos
