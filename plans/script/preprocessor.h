// Carries out a script's directives, which leaves the plain text of each query.
#pragma once

#include <vector>

#include "operators/expressions/tokens.h"
#include "plans/script/script.h"

namespace nostos {

/// Of one file, and of a whole script with its loops unrolled and its includes and defines filled in.
inline constexpr std::size_t kLongestScript = std::size_t{8} << 20U;

struct QueryText {
  ScriptQuery settings;
  Language language;
  Text text;
};

/// Unknown directives are passed over, and added to `lacks`.
std::vector<QueryText> preprocess(const std::vector<ScriptFile>& files, const ScriptOptions& options,
                                  const Catalogue& catalogue, std::vector<PlanError>& lacks);

/// As readScriptFile, with errors placed at `wantedAt`.
ScriptFile readScriptFile(const std::string& path, const Place& wantedAt);

}  // namespace nostos
