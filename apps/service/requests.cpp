#include "apps/service/requests.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/service/json.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kMostSweptValues = 8;
constexpr std::size_t kMostBuckets = 5000;

void readMembersOf(const Json& body, const std::vector<std::pair<std::string, std::string*>>& members) {
  std::vector<std::string> names;
  for (const auto& [name, value] : members) {
    names.push_back(name);
    if (value == nullptr || (!body.contains(name) && names.size() > 1)) continue;
    if (!body.contains(name) || !body[name].is_string()) throw UsageError(fmt::format("'{}' must be a string", name));
    *value = body[name];
  }
  for (const auto& member : body.items()) {
    if (std::ranges::count(names, member.key()) == 0)
      throw UsageError(unknownName("member", excerpt(member.key()), names));
  }
}

/// The members in `others` are left to the caller.
Submission submissionOf(const Json& body, std::vector<std::pair<std::string, std::string*>> others) {
  Submission sent;
  others.insert(others.begin(), {{"plan", &sent.plan}, {"name", &sent.name}, {"language", &sent.language}});
  readMembersOf(body, others);
  if (sent.language != "pql" && sent.language != "sql") throw UsageError("'language' must be 'pql' or 'sql'");
  return sent;
}

/// The page's milliseconds are rounded, so a range is widened by `slack`.
Time timeParameter(const Request& request, const std::string& name, Time fallback, Duration slack) {
  const std::vector<std::string> given = request.parameter(name);
  double milliseconds = 0;
  if (given.empty()) return fallback;
  if (!absl::SimpleAtod(given[0], &milliseconds) || !std::isfinite(milliseconds))
    throw UsageError(fmt::format("'{}' must be a time in milliseconds", name));
  return static_cast<Time>(std::clamp<double>(milliseconds * kMillisecond, kMinTime, kMaxTime)) + slack;
}

}  // namespace

void readMembers(const Request& request, const std::vector<std::pair<std::string, std::string*>>& members) {
  readMembersOf(parseObject(request.body), members);
}

Submission submissionIn(const Request& request) { return submissionOf(parseObject(request.body), {}); }

BackTest backTestIn(const Request& request) try {
  const Json body = parseObject(request.body);
  BackTest test{submissionOf(body, {{"files", nullptr}, {"sweep", nullptr}})};
  if (body.contains("files")) body["files"].get_to(test.files);
  if (!body.contains("sweep")) return test;
  body["sweep"].at("name").get_to(test.swept);
  body["sweep"].at("values").get_to(test.values);
  if (test.swept.empty() || test.values.empty() || test.values.size() > kMostSweptValues)
    throw UsageError(fmt::format("a sweep needs the name of a define, and from 1 to {} values", kMostSweptValues));
  return test;
} catch (const Json::exception&) {
  throw UsageError(
      R"(expected "files" as {"STREAM": "FILE"}, and "sweep" as {"name": "DEFINE", "values": ["1", "2"]})");
}

SummaryRequest summaryRequestIn(const Request& request) {
  SummaryRequest wanted{.by = request.parameter("by"),
                        .from = timeParameter(request, "from", kBeginning, -kMicrosecond),
                        .to = timeParameter(request, "to", kInfinity, kMicrosecond)};
  for (const std::string& name : request.parameter("column")) wanted.columns.insert(name);
  for (const std::string& name : request.parameter("group")) wanted.groups.insert(name);
  for (const std::string& count : request.parameter("buckets")) {
    if (!absl::SimpleAtoi(count, &wanted.buckets) || wanted.buckets == 0 || wanted.buckets > kMostBuckets)
      throw UsageError(fmt::format("'buckets' must be from 1 to {}", kMostBuckets));
  }
  return wanted;
}

}  // namespace nostos
