#pragma once

#include "apps/service/overview.h"

namespace nostos {

/// The figures in Prometheus's text format.
std::string metricsText(const Overview& now);

}  // namespace nostos
