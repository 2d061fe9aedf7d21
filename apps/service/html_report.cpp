#include "apps/service/html_report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "apps/service/descriptions.h"
#include "apps/service/files.h"
#include "apps/service/row_sample.h"
#include "apps/service/studio_files.h"
#include "nostos/files.h"

namespace nostos {
namespace {

void checkCanWrite(const std::filesystem::path& path) {
  if (reportPage().empty())
    throw UsageError("this build has no studio, which --report needs; build it with npm at hand");

  if (path == "-" || (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)))
    throw UsageError("--report needs the name of a regular file");
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  std::error_code shownBelow;
  std::filesystem::create_directories(folder, shownBelow);
  if (access(folder.c_str(), W_OK) != 0) failWithErrno("write", path.string());
}

}  // namespace

HtmlReport::HtmlReport(const PlanOptions& options, PreparedQuery& plan) : options_(options) {
  checkCanWrite(options.reportFile);
  if (!options.layoutFile.empty()) checkLayout(layout_ = jsonText(parseObject(readFile(options.layoutFile))));
  std::set<std::string> names;
  for (const PlanNodePtr& sink : std::vector(plan.sinks)) {
    for (Stream input : sink->inputs) {
      if (input.name.empty()) input.name = sink->label;
      if (!names.insert(input.name).second) continue;
      for (const ShownStream& shown : shownStreamsOf(input, true)) {
        const auto& sample = samples_.emplace_back(std::make_shared<RowSample>(shown));
        plan.tap({shown.tapped, [sample](const Batch& batch, bool /*finished*/) { sample->append(batch); },
                  shown.columns, shown.name});
      }
    }
  }
  samples_.push_back(std::make_shared<RowSample>(LatencySampler::stream()));
}

void HtmlReport::sampleLatency(const RunFigures& figures) { samples_.back()->append(sampler_.sample(figures)); }

void HtmlReport::write(const RunResult& run, const std::string& failure) const {
  std::vector<std::string> streams;
  streams.reserve(samples_.size());
  for (const std::shared_ptr<RowSample>& sample : samples_) {
    streams.push_back(fmt::format(R"({{"stream":{},"total":{},{}}})", jsonText(describeStream(sample->stream())),
                                  sample->total(), rowMembers(sample->stream().info, sample->rows())));
  }
  const std::string data = fmt::format(R"({{"plans":{},"summary":{},"failure":{},"layout":{},"streams":[{}]}})",
                                       jsonText(options_.files), jsonText(failure.empty() ? summaryText(run) : ""),
                                       jsonText(failure), layout_, fmt::join(streams, ","));
  // With no '<' in it, no value can end the element that holds the data.
  const std::string inert = absl::StrReplaceAll(data, {{"<", "\\u003c"}});
  replaceFile(options_.reportFile, absl::StrReplaceAll(std::string(reportPage()), {{std::string(kReportData), inert}}),
              Readers::All);
}

}  // namespace nostos
