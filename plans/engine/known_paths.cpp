#include "plans/engine/known_paths.h"

#include <algorithm>
#include <filesystem>

#include "nostos/text.h"

namespace nostos {
namespace {

void respell(const OperatorSpec& spec, const Call& call, const std::string& name, Literal& value) {
  const auto namesFile = [&](const ParameterSpec& parameter) {
    return sameName(parameter.name, name) &&
           (parameter.role == ParameterSpec::Role::FileRead || parameter.role == ParameterSpec::Role::FileWritten);
  };
  if (value.kind != Literal::Kind::String || std::ranges::none_of(spec.parameters, namesFile)) return;
  const std::string key = spellingKeyOf(value.text.str());
  const std::optional<std::string> earlier = call.recall(key);
  // From another working directory the earlier spelling may lead elsewhere.
  if (earlier && spellingKeyOf(*earlier) == key) value.text = Text(*earlier, value.place);
}

}  // namespace

std::string spellingKeyOf(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path place =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  return "path " + (place.empty() ? path : place.string());
}

void respellKnownPaths(const OperatorSpec& spec, Call& call) {
  if (!call.recall) return;
  for (Argument& argument : call.arguments) {
    respell(spec, call, argument.name, argument.value);
    if (!sameName(argument.name, "options")) continue;
    for (Literal& entry : argument.value.items) {
      if (entry.items.size() == 2) respell(spec, call, entry.items[0].text.str(), entry.items[1]);
    }
  }
}

}  // namespace nostos
