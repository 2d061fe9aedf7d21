// What the API says about things, as JSON. docs/service.md lists the members.
#pragma once

#include "apps/service/json.h"
#include "apps/service/overview.h"

namespace nostos {

Json describeStream(const ShownStream& stream);
/// The streams that can be followed.
Json describeStreams(const std::vector<RecentRowsPtr>& streams, const HostedQueries& queries);
Json describeQuery(const HostedQuery& query, const Overview& now);
Json describeSources(const Overview& now);
Json describeSinks(const Overview& now);
Json describeGraph(const Overview& now);
Json describeCatalogue(const Catalogue& catalogue);

}  // namespace nostos
