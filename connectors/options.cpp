#include "nostos/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "nostos/connector.h"
#include "nostos/text.h"
#include "operators/catalogue/durations.h"

namespace nostos {

std::string Secret::value() const {
  const char* found = std::getenv(variable.c_str());
  if (found == nullptr) throw UsageError(fmt::format("the environment variable {} is not set", variable));
  return found;
}

Options::Options(const Call& call) : call_(call) {
  for (const Argument& argument : call.arguments) {
    if (!sameName(argument.name, "options") && !sameName(argument.name, "name")) settings_.push_back({argument});
  }
  if (const Literal* list = call.find("options")) {
    for (const Literal& entry : list->asList()) addListed(entry);
  }
}

void Options::addListed(const Literal& entry) {
  if (entry.items.size() != 2) entry.fail("expected an option as ['name', value]");
  const Literal& key = entry.items[0];
  const std::string& name = key.asString();
  std::vector<std::string> known;
  for (const ParameterSpec& parameter : call_.catalogue.findOperator(call_.kind, call_.place).parameters) {
    if (parameter.name != "options" && !parameter.name.ends_with(".NAME")) known.push_back(parameter.name);
  }
  // A dotted name belongs to a client library, which checks it.
  const bool isDotted = name.find('.') != std::string::npos;
  if (!isDotted && std::ranges::none_of(known, [&](const std::string& valid) { return sameName(valid, name); })) {
    key.fail(unknownName("option", name, known));
  }
  if (settingNamed(name) != nullptr) key.fail(fmt::format("'{}' is given twice", name));
  settings_.push_back({{name, key.place, entry.items[1]}});
}

Options::Setting* Options::settingNamed(std::string_view name) {
  const auto found = std::ranges::find_if(settings_, [&](const Setting& s) { return sameName(s.argument.name, name); });
  return found == settings_.end() ? nullptr : &*found;
}

const Options::Setting* Options::settingNamed(std::string_view name) const {
  return const_cast<Options*>(this)->settingNamed(name);
}

const Literal* Options::find(std::string_view name) {
  Setting* setting = settingNamed(name);
  if (setting == nullptr) return nullptr;
  setting->read = true;
  return &setting->argument.value;
}

const Literal& Options::get(std::string_view name) {
  const Literal* value = find(name);
  if (value == nullptr) call_.fail(fmt::format("{} needs '{}'", call_.kind, name));
  return *value;
}

std::string Options::text(std::string_view name, std::string_view fallback) {
  const Literal* value = find(name);
  return value != nullptr ? value->asString() : std::string(fallback);
}

bool Options::flag(std::string_view name, bool fallback) {
  const Literal* value = find(name);
  return value != nullptr ? value->asBoolean() : fallback;
}

std::int64_t Options::integer(std::string_view name, std::int64_t fallback, std::int64_t least, std::int64_t most) {
  const Literal* value = find(name);
  if (value == nullptr) return fallback;
  const std::int64_t number = value->asInteger();
  if (number < least || number > most) value->fail(fmt::format("'{}' must be from {} to {}", name, least, most));
  return number;
}

std::size_t Options::choice(std::string_view name, const std::vector<std::string>& choices) {
  const Literal* value = find(name);
  return value != nullptr ? value->asChoice(choices) : 0;
}

std::vector<std::string> Options::texts(std::string_view name) {
  std::vector<std::string> all;
  if (const Literal* value = find(name)) {
    for (const Literal& item : value->asList()) all.push_back(item.asString());
  }
  return all;
}

Duration Options::unit() {
  if (!call_.inputs.empty()) return call_.input().unit;
  const Literal* name = find("baseTimeUnit");
  if (name == nullptr) return kMillisecond;
  const std::optional<Duration> named = timeUnitNamed(name->asString());
  if (!named) name->fail(unknownName("time unit", name->asString(), timeUnitNames()));
  return *named;
}

Duration Options::duration(std::string_view name, Duration fallback) {
  const Literal* value = find(name);
  if (value == nullptr) return fallback;
  const Duration length = value->asDuration(unit());
  if (length < 0) value->fail(fmt::format("'{}' must not be negative", name));
  return length;
}

Duration Options::delay(std::string_view name, Duration fallback) {
  const Duration length = duration(name, fallback);
  if (find(name) != nullptr && (length < kMillisecond || length > 365 * kDay)) {
    get(name).fail(fmt::format("'{}' must be from 1ms to 365 days, not {}; give its unit, as in [5, 'SECONDS']", name,
                               durationText(length)));
  }
  return length;
}

std::vector<Argument> Options::withPrefix(std::string_view prefix) {
  std::vector<Argument> found;
  for (Setting& setting : settings_) {
    if (!sameName(std::string_view(setting.argument.name).substr(0, prefix.size()), prefix)) continue;
    setting.read = true;
    found.push_back(setting.argument);
    found.back().name.erase(0, prefix.size());
  }
  return found;
}

void Options::supply(std::string name, Literal value) {
  if (Setting* known = settingNamed(name); known == nullptr) {
    settings_.push_back({.argument = {std::move(name), call_.place, std::move(value)}, .read = true, .supplied = true});
  } else if (known->supplied) {
    known->argument.value = std::move(value);
  }
}

bool Options::isGiven(std::string_view name) const {
  const Setting* setting = settingNamed(name);
  return setting != nullptr && !setting->supplied;
}

Literal Options::literal(std::string_view text) const {
  Literal value{.place = call_.place};
  value.text.appendReplacement(text, value.place);
  return value;
}

const ParameterSpec* Options::parameter(std::string_view name) const {
  const std::size_t dot = name.find('.');
  const std::string key =
      dot == std::string_view::npos ? std::string(name) : fmt::format("{}.NAME", name.substr(0, dot));
  std::vector<const std::vector<ParameterSpec>*> lists;
  const auto addChosen = [&](const char* choice, const auto& entries) {
    const Setting* setting = settingNamed(choice);
    const auto found = setting != nullptr ? entries.find(lowerCase(setting->argument.value.text.str())) : entries.end();
    if (found != entries.end())
      lists.push_back(call_.inputs.empty() ? &found->second->sourceParameters : &found->second->sinkParameters);
  };
  addChosen("transport", call_.catalogue.transports());
  addChosen("protocol", call_.catalogue.formats());
  lists.push_back(&call_.catalogue.findOperator(call_.kind, call_.place).parameters);
  for (const std::vector<ParameterSpec>* list : lists) {
    const auto found = std::ranges::find_if(*list, [&](const ParameterSpec& each) { return sameName(each.name, key); });
    if (found != list->end()) return &*found;
  }
  return nullptr;
}

std::vector<Argument> Options::supplied() const {
  std::vector<Argument> found;
  for (const Setting& setting : settings_) {
    if (setting.supplied) found.push_back(setting.argument);
  }
  return found;
}

std::string Options::textOf(const std::function<bool(const std::string& name)>& test) const {
  std::set<std::string> parts;
  for (const Setting& setting : settings_) {
    const std::string name = lowerCase(setting.argument.name);
    const Literal& value = setting.argument.value;
    if (!setting.supplied && test(name))
      parts.insert(fmt::format("{}={}", name, value.items.empty() ? value.text.str() : value.toString()));
  }
  return fmt::format("{}", fmt::join(parts, "\n"));
}

std::vector<FileUse> Options::files() const {
  std::vector<FileUse> found;
  for (const Setting& setting : settings_) {
    const ParameterSpec* spec = parameter(setting.argument.name);
    const ParameterSpec::Role role = spec != nullptr ? spec->role : ParameterSpec::Role::Plain;
    const Literal& path = setting.argument.value;
    if (role == ParameterSpec::Role::FileRead) {
      found.push_back(
          {FileUse::Kind::Read, path.asString() == "-" ? "/dev/stdin" : path.asString(), "the input", path.place});
    } else if (role == ParameterSpec::Role::FileWritten && path.asString() != "-") {
      found.push_back({FileUse::Kind::Written, path.asString(), "the sink", path.place});
    }
  }
  return found;
}

void Options::conceal(std::string_view name, std::string shown) {
  if (Setting* setting = settingNamed(name)) setting->shown = std::move(shown);
}

void Options::rejectUnread(std::string_view what) const {
  for (const Setting& setting : settings_) {
    if (setting.read) continue;
    throw PlanError(setting.argument.place, fmt::format("'{}' does not apply to {}", setting.argument.name, what));
  }
}

PlanNode Options::node() const {
  PlanNode node = call_.node();
  node.identity += node.detail;
  std::vector<std::string> parts;
  parts.reserve(settings_.size());
  for (const auto& [argument, read, shown, isSupplied] : settings_) {
    // Format 1 knows a node by this text, which had no guesses but those of `infer`.
    if (isSupplied && (!isGiven("infer") || argument.name == "inference")) continue;
    parts.push_back(fmt::format("{}={}", argument.name, shown.empty() ? argument.value.toString() : shown));
  }
  node.detail = fmt::format("{}", fmt::join(parts, ", "));
  node.outputs.clear();
  node.files = files();
  return node;
}

}  // namespace nostos
