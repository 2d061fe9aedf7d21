// From the command line to the estimates that it asks for.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "apps/common/messages.h"
#include "apps/nostos/estimate/estimate_options.h"
#include "apps/nostos/estimate/json_files.h"
#include "apps/nostos/estimate/report.h"
#include "apps/nostos/estimate/sweep.h"
#include "apps/nostos/plans.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::string_view kRateSuffix = ".rate";

/// The name is empty for a bare rate.
std::pair<std::string, double> namedRate(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const bool named = equals != std::string::npos;
  const double rate = numberIn(named ? text.substr(equals + 1) : text, "--rate");
  if (rate <= 0) throw UsageError(fmt::format("--rate must be above zero, not '{}'", text));
  return {named ? text.substr(0, equals) : "", rate};
}

Duration durationIn(const std::string& text, std::string_view flag) {
  const std::optional<Duration> duration = parseDuration(text, kSecond);
  if (!duration || *duration < 0)
    throw UsageError(fmt::format("{} needs a duration such as 50ms, not '{}'", flag, text));
  return *duration;
}

/// A plan or a graph, which can be estimated with one parameter changed.
class Subject {
 public:
  Subject(const EstimateOptions& options, std::size_t index)
      : options_(options), file_(readScriptFile(options.plan.files[index])) {
    if (isGraph(file_)) {
      graph_ = readGraph(file_);
    } else if (!options.profiles.empty()) {
      profile_ = readProfile(readScriptFile(options.profiles[options.profiles.size() == 1 ? 0 : index]));
    }
  }

  /// With an empty name, as it is.
  Estimate with(const std::string& name, const std::string& value) const {
    try {
      return isGraph(file_) ? ofGraph(name, value) : ofPlan(name, value);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", file_.path, error.what()));
    }
  }

 private:
  Estimate ofGraph(const std::string& name, const std::string& value) const {
    if (!options_.profiles.empty() || options_.speed != 1 || !options_.plan.outputs.empty() ||
        !options_.samples.empty())
      throw UsageError("--profile, --sample, --speed and --output are for plans, and this is a graph");
    std::vector<Unit> units = graph_;
    for (const std::string& text : options_.rates) {
      auto [unit, rate] = namedRate(text);
      if (unit.empty()) throw UsageError("for a graph, --rate needs UNIT=RATE");
      setFigure(units, unit.append(kRateSuffix), rate);
    }
    if (!name.empty()) setFigure(units, name, numberIn(value, "--sweep"));
    return estimate(units);
  }

  std::string onlySourceOf(PlanOptions plan) const {
    plan.inputs.clear();
    plan.format = ResultFormat::JsonLines;
    std::set<std::string> names;
    for (const PlanNodePtr& node : nodesInOrder(loadPlan(idleEngine(), plan, {file_}).sinks)) {
      if (node->source && !node->outputs[0].isTable) names.insert(node->outputs[0].typeName);
    }
    if (names.size() == 1) return *names.begin();
    throw UsageError(fmt::format("--sample needs SOURCE=FILE, for each of: {}", fmt::join(names, ", ")));
  }

  Estimate ofPlan(const std::string& name, const std::string& value) const {
    PlanOptions plan = options_.plan;
    std::vector<std::string> rates = options_.rates;
    if (name.ends_with(kRateSuffix)) {
      rates.push_back(name.substr(0, name.size() - kRateSuffix.size()) + "=" + value);
    } else if (!name.empty()) {
      plan.defines.push_back(name + "=" + value);
    }
    EstimateSettings settings{
        .profile = profile_, .speed = options_.speed, .learnsFromInput = !options_.samples.empty()};
    if (!options_.wake.empty()) settings.wake = secondsOf(durationIn(options_.wake, "--wake"));
    for (const std::string& sample : options_.samples) {
      const bool namesSource = sample.find('=') != std::string::npos && !std::filesystem::exists(sample);
      plan.inputs.push_back(namesSource ? sample : onlySourceOf(plan) + '=' + sample);
    }
    for (const std::string& text : rates) {
      const auto [source, rate] = namedRate(text);
      (source.empty() ? settings.defaultRate : settings.rates[lowerCase(source)]) = rate;
    }
    // As in a live run, each result has a sink of its own.
    plan.speed = 1;
    plan.format = ResultFormat::JsonLines;
    return loadPlan(idleEngine(), plan, {file_}).estimate(settings);
  }

  const EstimateOptions& options_;
  ScriptFile file_;
  std::vector<Unit> graph_;
  std::vector<NodeStatistics> profile_;
};

EstimateReport reportOf(const EstimateOptions& options) {
  const std::vector<std::string>& files = options.plan.files;
  if (options.profiles.size() > 1 && options.profiles.size() != files.size())
    throw UsageError("give one --profile for each plan, or one for all");
  EstimateReport report;
  if (options.sweep.empty()) {
    for (std::size_t i = 0; i < files.size(); ++i)
      report.candidates.push_back({files[i], Subject(options, i).with("", "")});
    return report;
  }
  if (files.size() > 1) throw UsageError("--sweep takes one plan");
  const Sweep sweep(options.sweep);
  const Subject subject(options, 0);
  report.swept = sweep.name;
  for (const std::string& value : sweep.values) report.candidates.push_back({value, subject.with(sweep.name, value)});
  // Any name can be defined, so a misspelt one shows only in that nothing happens.
  const auto figures = [](const Candidate& each) { return reportJson({{each}}); };
  const std::string first = figures(report.candidates[0]);
  if (std::ranges::all_of(report.candidates, [&](const Candidate& each) { return figures(each) == first; }))
    report.candidates[0].estimate.warnings.push_back(
        fmt::format("'{}' changes nothing in the estimate; is it spelt right?", sweep.name));
  return report;
}

}  // namespace

bool runEstimate(const EstimateOptions& options) {
  const Duration budget = options.budget.empty() ? kInfinity : durationIn(options.budget, "--budget");
  const EstimateReport report = reportOf(options);
  const auto show = options.format == "table" ? reportTables : options.format == "json" ? reportJson : reportGraphviz;
  fmt::print("{}", show(report));
  std::fflush(stdout);

  bool fits = true;
  const double allowed = secondsOf(budget);
  for (const Candidate& each : report.candidates) {
    const std::string where = report.swept.empty() ? each.label : fmt::format("{} = {}", report.swept, each.label);
    for (const std::string& warning : each.estimate.warnings) tell("{}: warning: {}\n", where, warning);
    for (const OutputEstimate& output : each.estimate.outputs) {
      // Less than half a nanosecond over is a sum's rounding.
      if (options.budget.empty() || output.reactivityLatency.value <= allowed + 0.5e-9) continue;
      fits = false;
      tell("{}: the reactivity latency of '{}' is {}, over the budget of {}\n", where, output.name,
           secondsText(output.reactivityLatency.value), secondsText(allowed));
    }
  }
  return fits;
}

}  // namespace nostos
