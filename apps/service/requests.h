// Reads what a request's parameters and body ask for. Each function throws UsageError for what does not fit.
#pragma once

#include "apps/service/back_test.h"
#include "apps/service/http.h"
#include "apps/service/summaries.h"

namespace nostos {

/// Reads a body whose members are all text, and of which the first named here must be there.
void readMembers(const Request& request, const std::vector<std::pair<std::string, std::string*>>& members);
Submission submissionIn(const Request& request);
BackTest backTestIn(const Request& request);
SummaryRequest summaryRequestIn(const Request& request);

}  // namespace nostos
