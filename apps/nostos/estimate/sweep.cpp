#include "apps/nostos/estimate/sweep.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nostos/text.h"

namespace nostos {
namespace {

constexpr double kUsualValues = 10;
constexpr double kMostValues = 1000;

}  // namespace

double numberIn(std::string_view text, std::string_view flag) {
  double value = 0;
  if (!absl::SimpleAtod(std::string(text), &value) || !std::isfinite(value))
    throw UsageError(fmt::format("{} needs a number, not '{}'", flag, text));
  return value;
}

Sweep::Sweep(const std::string& text) : name(text.substr(0, text.find('='))) {
  const std::string list = text.substr(std::min(text.size(), name.size() + 1));
  const std::vector<std::string> range = absl::StrSplit(list, ':');
  if (name.empty() || list.empty() || range.size() > 3)
    throw UsageError(fmt::format("--sweep needs NAME=A,B,C or NAME=FROM:TO or NAME=FROM:TO:COUNT, not '{}'", text));
  if (range.size() == 1) values = absl::StrSplit(list, ',');
  const double count = range.size() == 1   ? static_cast<double>(values.size())
                       : range.size() == 2 ? kUsualValues
                                           : numberIn(range[2], "--sweep");
  if (count < 2 || count > kMostValues || count != std::floor(count))
    throw UsageError(fmt::format("--sweep takes from 2 to {} values", kMostValues));
  if (range.size() == 1) return;
  const double from = numberIn(range[0], "--sweep");
  const double to = numberIn(range[1], "--sweep");
  // A defined name may well be a count, so a range of whole numbers keeps to them if it has enough.
  const bool whole = from == std::floor(from) && to == std::floor(to) && std::abs(to - from) >= count - 1;
  for (int step = 0; step < static_cast<int>(count); ++step) {
    const double value = from + (to - from) * step / (count - 1);
    values.push_back(fmt::format("{:.12g}", whole ? std::round(value) : value));
  }
}

void setEmits(Unit& unit, double events) {
  unit.passes = std::min(events, 1.0);
  unit.emits = std::max(events, 1.0);
}

void setFigure(std::vector<Unit>& graph, const std::string& figure, double value) {
  std::vector<std::string> names;
  bool found = false;
  const auto offer = [&](const std::string& owner, const char* key, auto& target) {
    if (names.emplace_back(owner + "." + key) != figure) return;
    found = true;
    using Figure = std::remove_reference_t<decltype(target)>;
    target = static_cast<Figure>(std::is_integral_v<Figure> ? std::round(std::clamp(value, -1e18, 1e18)) : value);
  };
  for (Unit& unit : graph) {
    offer(unit.name, "p", unit.p);
    offer(unit.name, "emits", unit.emits);
    if (names.back() == figure) setEmits(unit, value);
    if (unit.inputs.empty()) offer(unit.name, "rate", unit.rate);
    for (UnitInput& input : unit.inputs) {
      for (const std::string& owner : {unit.name, unit.name + "." + input.from}) {
        input.events > 0 ? offer(owner, "events", input.events) : offer(owner, "seconds", input.seconds);
        offer(owner, "wait", input.wait);
      }
    }
  }
  if (!found) throw UsageError(unknownName("figure", figure, names));
}

}  // namespace nostos
