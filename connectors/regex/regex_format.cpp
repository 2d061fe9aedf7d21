// Plain logs: each line as it is, or the named groups of a regular expression.
#include <re2/re2.h>

#include "connectors/builtin_connectors.h"
#include "connectors/regex/line_fields.h"

namespace nostos {
namespace {

LineFields groupsOf(Options& options) {
  const Literal& literal = options.get("regex");
  // Most other libraries spell a named group without the P.
  std::string pattern = literal.asString();
  RE2::GlobalReplace(&pattern, R"((^|[^\\])\(\?<(\w))", R"(\1(?P<\2)");
  const auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex->ok()) literal.fail("this is no regular expression: " + regex->error());

  LineFields fields{.expected = "a line that matches the regex"};
  std::vector<int> groups;
  for (const auto& [group, name] : regex->CapturingGroupNames()) {
    groups.push_back(group);
    fields.names.push_back(name);
  }
  if (groups.empty()) literal.fail("name a group for each column, as in (?P<level>\\w+)");
  fields.split = [regex, groups](std::string_view line, std::vector<std::string_view>& texts) {
    thread_local std::vector<re2::StringPiece> found;
    found.resize(groups.back() + 1);
    if (!regex->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, found.data(), groups.back() + 1))
      return false;
    for (std::size_t i = 0; i < groups.size(); ++i) texts[i] = {found[groups[i]].data(), found[groups[i]].size()};
    return true;
  };
  return fields;
}

bool keepWhole(std::string_view line, std::vector<std::string_view>& texts) {
  texts[0] = line;
  return true;
}

}  // namespace

FormatSpec regexFormat() {
  return {
      .name = "Regex",
      .help = "Lines, with a column for each named group of a regular expression.",
      .sourceParameters = {{"regex", "pattern", "Regex: in RE2's syntax, with groups such as `(?P<level>\\w+)`."}},
      .recognizes = [](Options& options, const auto& /*sample*/) { return options.isGiven("regex"); },
      .survey = [](Options& options, const Sample& sample,
                   Survey& survey) { surveyLineFields(groupsOf(options), sample, survey); },
      .bindInput = [](Options& options, const Schema& schema,
                      const ValueReader& values) { return bindLineFields(groupsOf(options), options, schema, values); },
      .spoilsValues = true};
}

FormatSpec linesFormat() {
  return {.name = "Lines",
          .help = "Each line as the one column `line`.",
          .columns = [](Options& /*options*/) { return Schema{{"line", Type::String}}; },
          .bindInput =
              [](Options& options, const Schema& schema, const ValueReader& values) {
                return bindLineFields({{schema[0].name}, keepWhole, "a line"}, options, schema, values);
              }};
}

}  // namespace nostos
