#include "nostos/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <absl/strings/str_replace.h>
#include <algorithm>

#include "operators/catalogue/edit_distance.h"

namespace nostos {
std::string lowerCase(std::string_view name) { return absl::AsciiStrToLower({name.data(), name.size()}); }

bool sameName(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return absl::ascii_tolower(x) == absl::ascii_tolower(y); });
}

std::string graphvizQuoted(const std::string& text) {
  return '"' + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"&", "&amp;"}}) + '"';
}

std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string>& valid) {
  constexpr std::size_t kLongestCompared = 80;
  constexpr std::size_t kMostListed = 12;
  name = name.substr(0, kLongestCompared);
  std::string message = fmt::format("unknown {} '{}'", what, name);
  if (valid.empty()) return message;
  const std::string wanted = lowerCase(name);
  std::vector<std::size_t> distances;
  distances.reserve(valid.size());
  for (const std::string& other : valid) {
    distances.push_back(editDistance(wanted, lowerCase(other.substr(0, kLongestCompared))));
  }
  const auto nearest = std::ranges::min_element(distances);
  if (*nearest > (name.size() + 1) / 2 && valid.size() <= kMostListed) {
    return fmt::format("{}; expected one of {}", message, fmt::join(valid, ", "));
  }
  return fmt::format("{}; did you mean '{}'?", message, valid[nearest - distances.begin()]);
}

}  // namespace nostos
