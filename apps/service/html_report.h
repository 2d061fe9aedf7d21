// nostos run --report: one page with the studio's charts of a finished run.
#pragma once

#include "apps/common/plan_options.h"
#include "apps/common/run_report.h"
#include "apps/service/latency_sampler.h"
#include "apps/service/stream_digest.h"

namespace nostos {

class HtmlReport {
 public:
  /// Taps what the plan's sinks read, and what the layout shows. Throws at once what would keep the page from being
  /// written.
  HtmlReport(const PlanOptions& options, PreparedQuery& plan);

  void sampleLatency(const RunFigures& figures);
  void write(const RunResult& run, const std::string& failure) const;

 private:
  const PlanOptions& options_;
  std::string layout_ = "null";
  LatencySampler sampler_;
  /// The last is the latency.
  StreamDigests digests_;
};

}  // namespace nostos
