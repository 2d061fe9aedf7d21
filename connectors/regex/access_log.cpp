// The combined log format of web servers, and the common one, which lacks the last two fields:
//
//   192.0.2.1 - ann [15/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 512 "https://example.org/" "Agent (a, b)"
#include "connectors/builtin_connectors.h"
#include "connectors/kit/text_input.h"
#include "connectors/regex/line_fields.h"

namespace nostos {
namespace {

Schema accessLogColumns() {
  return {{"client", Type::String}, {"user", Type::String},     {"ts", Type::Timestamp},
          {"method", Type::String}, {"path", Type::String},     {"status", Type::Long},
          {"bytes", Type::Long},    {"referrer", Type::String}, {"agent", Type::String}};
}

/// Takes what stands before `end`, and `end` itself.
bool takeUntil(std::string_view& rest, std::string_view end, std::string_view& field) {
  const std::size_t at = rest.find(end);
  if (at == std::string_view::npos) return false;
  field = rest.substr(0, at);
  rest.remove_prefix(at + end.size());
  return true;
}

std::string_view takeWord(std::string_view& rest) {
  std::string_view word = rest;
  if (!takeUntil(rest, " ", word)) rest = {};
  return word;
}

/// The server's escapes stay as they are written.
bool takeQuoted(std::string_view& rest, std::string_view& field) {
  if (!rest.starts_with('"')) return false;
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  if (end >= rest.size()) return false;
  field = rest.substr(1, end - 1);
  rest.remove_prefix(std::min(end + 2, rest.size()));
  return true;
}

bool splitAccessLine(std::string_view rest, std::vector<std::string_view>& fields) {
  std::string_view request;
  fields[0] = takeWord(rest);
  // A server of several sites may put the site first.
  if (const std::string_view second = takeWord(rest);
      second != "-" && rest.starts_with("- ") && !rest.starts_with("- [")) {
    fields[0] = second;
    takeWord(rest);
  }
  if (!takeUntil(rest, " [", fields[1]) || !takeUntil(rest, "] ", fields[2]) || !takeQuoted(rest, request))
    return false;
  // What a scanner sends need not be a request.
  if (takeUntil(request, " ", fields[3])) fields[4] = request.substr(0, request.rfind(" HTTP/"));
  fields[5] = takeWord(rest);
  fields[6] = takeWord(rest);
  if (fields[5].empty() || fields[6].empty()) return false;
  if (rest.starts_with('"') && !(takeQuoted(rest, fields[7]) && (rest.empty() || takeQuoted(rest, fields[8]))))
    return false;
  for (std::string_view& field : fields) {
    if (field == "-") field = {};
  }
  return true;
}

bool isAccessLog(Options& /*options*/, const std::function<const Sample&()>& sample) {
  const std::vector<std::string_view> lines = firstLines(sample(), 10);
  const auto fits = [](std::string_view line) {
    std::vector<std::string_view> fields(accessLogColumns().size());
    return splitAccessLine(line, fields) && std::ranges::count(fields[2], '/') == 2 && fields[5].size() == 3;
  };
  return !lines.empty() && 2 * std::ranges::count_if(lines, fits) >= std::ssize(lines);
}

}  // namespace

FormatSpec accessLogFormat() {
  return {.name = "AccessLog",
          .help =
              "A web server's combined or common log, with the columns `client`, `user`, `ts`, `method`, `path`, "
              "`status`, `bytes`, `referrer` and `agent`.",
          .defaults = {{"dateFormat", "dd/MMM/yyyy:HH:mm:ss XXX"}},
          .recognizes = isAccessLog,
          .columns = [](Options& /*options*/) { return accessLogColumns(); },
          .bindInput =
              [](Options& options, const Schema& schema, const ValueReader& values) {
                return bindLineFields(
                    {columnHeaders(accessLogColumns()), splitAccessLine, "a line of the combined log format"}, options,
                    schema, values);
              },
          .spoilsValues = true};
}

}  // namespace nostos
