#include "apps/service/query_store.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "apps/service/files.h"
#include "apps/service/json.h"

namespace nostos {
namespace {

constexpr int kFormat = 1;
/// A query is planned after those whose streams it reads, and an edit may have begun to read a later one.
HostedQueries inPlanningOrder(HostedQueries queries) {
  const auto readsLater = [&](auto query) {
    return std::any_of(query + 1, queries.end(),
                       [&](const HostedQuery& later) { return query->status.reads.contains(later.name()); });
  };
  for (auto query = queries.begin(); query != queries.end();) {
    if (readsLater(query)) {
      std::rotate(query, query + 1, queries.end());
    } else {
      ++query;
    }
  }
  return queries;
}

}  // namespace

std::filesystem::path storePath(const std::filesystem::path& stateDirectory) { return stateDirectory / "queries.json"; }

StoredQueries loadQueries(const std::filesystem::path& stateDirectory) {
  const std::filesystem::path path = storePath(stateDirectory);
  if (!std::filesystem::exists(path)) return {};
  try {
    const Json file = Json::parse(readFile(path));
    if (file.at("format") != kFormat) {
      throw DataError(fmt::format("{} is in format {}, and this version of Nostos reads format {}", path.string(),
                                  jsonText(file.at("format")), kFormat));
    }
    StoredQueries stored{.paused = file.at("paused")};
    for (const Json& query : file.at("added"))
      stored.added.push_back({query.at("name"), query.at("plan"), query.at("language"),
                              query.value("result_names", std::vector<std::string>()),
                              query.value("writes_results", false)});
    return stored;
  } catch (const Json::exception& error) {
    throw DataError(fmt::format("{} is damaged: {}", path.string(), error.what()));
  }
}

void storeQueries(const std::filesystem::path& stateDirectory, const HostedQueries& queries) {
  Json file{{"format", kFormat}, {"added", Json::array()}, {"paused", Json::array()}};
  for (const HostedQuery& query : inPlanningOrder(queries)) {
    if (query.status.paused) file["paused"].push_back(query.name());
    if (const std::optional<Submission>& sent = query.submission)
      file["added"].push_back({{"name", sent->name},
                               {"language", sent->language},
                               {"plan", sent->plan},
                               {"result_names", sent->resultNames},
                               {"writes_results", sent->writesResults}});
  }
  // A plan may hold a password.
  replaceFile(storePath(stateDirectory), jsonText(file), Readers::Owner);
}

}  // namespace nostos
