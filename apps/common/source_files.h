// The files that --input and --warm give to sources.
#pragma once

#include "apps/common/plan_options.h"

namespace nostos {

/// Engine::prepare with those files. Throws UsageError for a name that is no source's.
PreparedQuery prepareWithFiles(const Engine& engine, Query query, const PlanOptions& options,
                               const std::vector<PreparedQuery>& edited = {});

/// Gives a source's call a setting, unless it has one of that name.
void supplySetting(Call& call, const std::string& name, const std::string& value);

/// Whether any source upstream of these is live.
bool anyLive(const std::vector<PlanNodePtr>& roots);

}  // namespace nostos
