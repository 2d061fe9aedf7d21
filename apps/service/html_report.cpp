#include "apps/service/html_report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "apps/service/files.h"
#include "apps/service/json.h"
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

/// Each stream that a panel shows or marks.
WantedStreams streamsIn(const Json& layout) {
  constexpr double kLongestSpanSeconds = 1e9;
  WantedStreams streams;
  const auto textOf = [](const Json& value) { return value.is_string() ? value.get<std::string>() : ""; };
  for (Json panel : layout["panels"]) {
    if (!panel.is_object()) continue;
    const std::string name = textOf(panel["stream"]);
    streams[name].splits.insert(textOf(panel["by"]));
    const double span = panel["span"].is_number() ? panel["span"].get<double>() : 0;
    if (span > 0 && span < kLongestSpanSeconds) streams[name].spans.insert(static_cast<Duration>(span * kSecond));
    streams.try_emplace(name.substr(0, name.rfind('.')));
    for (const Json& mark : panel["marks"]) streams.try_emplace(textOf(mark));
  }
  return streams;
}

}  // namespace

HtmlReport::HtmlReport(const PlanOptions& options, PreparedQuery& plan) : options_(options) {
  checkCanWrite(options.reportFile);
  WantedStreams wanted;
  if (!options.layoutFile.empty()) {
    const Json layout = parseObject(readFile(options.layoutFile));
    checkLayout(layout_ = jsonText(layout));
    wanted = streamsIn(layout);
  }
  digests_ = tapDigests(plan, wanted);
  digests_.push_back(std::make_shared<StreamDigest>(LatencySampler::stream()));
}

void HtmlReport::sampleLatency(const RunFigures& figures) { digests_.back()->append(sampler_.sample(figures)); }

void HtmlReport::write(const RunResult& run, const std::string& failure) const {
  const std::string data =
      fmt::format(R"({{"plans":{},"summary":{},"failure":{},"layout":{},"streams":{}}})", jsonText(options_.files),
                  jsonText(failure.empty() ? summaryText(run) : ""), jsonText(failure), layout_, digestsText(digests_));
  // With no '<' in it, no value can end the element that holds the data.
  const std::string inert = absl::StrReplaceAll(data, {{"<", "\\u003c"}});
  replaceFile(options_.reportFile, absl::StrReplaceAll(std::string(reportPage()), {{std::string(kReportData), inert}}),
              Readers::All);
}

}  // namespace nostos
