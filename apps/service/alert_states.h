// Which keys of the running alerts are firing or pending.
#pragma once

#include "apps/service/query_host.h"

namespace nostos {

/// A JSON array, with an object for each alert.
std::string alertStatesText(const Engine& engine, const HostedQueries& queries);

}  // namespace nostos
