// The queries that were added to a service, as queries.json in its state directory.
#pragma once

#include "apps/service/hosted_query.h"

namespace nostos {

struct StoredQueries {
  std::vector<Submission> added;
  /// Those from the command line too.
  std::set<std::string> paused;
};

std::filesystem::path storePath(const std::filesystem::path& stateDirectory);
/// None if there is no file. Throws DataError if it is damaged or of another format.
StoredQueries loadQueries(const std::filesystem::path& stateDirectory);
void storeQueries(const std::filesystem::path& stateDirectory, const HostedQueries& queries);

}  // namespace nostos
