// --sweep: a copy of the plan for each value of a define. They run together, and so share their sources.
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>

#include "apps/common/messages.h"
#include "apps/common/source_files.h"
#include "apps/nostos/plans.h"
#include "apps/nostos/text_table.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kMostVariants = 200;

using SweepRow = nlohmann::ordered_json;

struct Variant {
  /// Each name with its value.
  std::vector<std::pair<std::string, std::string>> defines;
  Incidents incidents{};
  /// Of each result and sink.
  std::deque<std::pair<std::string, std::uint64_t>> rows{};
};

std::vector<Variant> variantsOf(const std::vector<std::string>& sweeps) {
  std::vector<Variant> variants(1);
  for (const std::string& sweep : sweeps) {
    const std::size_t equals = sweep.find('=');
    if (equals == 0 || equals == std::string::npos || sweep.ends_with('='))
      throw UsageError(fmt::format("--sweep needs NAME=A,B,C, not '{}'", sweep));
    const std::vector<std::string> values = absl::StrSplit(sweep.substr(equals + 1), ',');
    if (variants.size() * values.size() > kMostVariants)
      throw UsageError(fmt::format("--sweep compares at most {} plans", kMostVariants));
    for (const Variant& earlier : std::exchange(variants, {})) {
      for (const std::string& value : values)
        variants.emplace_back(earlier).defines.emplace_back(sweep.substr(0, equals), value);
    }
  }
  return variants;
}

/// A misspelt name would give rows that all agree.
void checkNamesAreUsed(const Variant& variant, const PreparedQuery& plan) {
  std::set<const ScriptFile*> files;
  for (const PlanNodePtr& node : nodesInOrder(plan.sinks)) files.insert(node->place.file.get());
  std::string text;
  for (const ScriptFile* file : files) text += file != nullptr ? lowerCase(file->text) : "";
  for (const auto& define : variant.defines) {
    const auto hasNameAfter = [&](const char* lead) {
      return text.find(lead + lowerCase(define.first)) != std::string::npos;
    };
    if (std::ranges::none_of(std::array{"${", "#ifdef ", "#ifndef "}, hasNameAfter))
      tell("warning: --sweep sets {0}, but the statements of the plan have no ${{{0}}}\n", define.first);
  }
}

PreparedQuery variantPlan(const Engine& engine, Query query, const PlanOptions& options, Variant& variant) {
  std::string title;
  for (const auto& [name, value] : variant.defines) {
    std::erase_if(query.defines, [&swept = name](const auto& given) { return sameName(given.first, swept); });
    query.defines[name] = value;
    title += fmt::format(" {}={}", name, value);
  }
  PreparedQuery plan = prepareWithFiles(engine, std::move(query), options);
  std::vector<Stream> counted = plan.results;
  for (const PlanNodePtr& sink : std::exchange(plan.sinks, {})) counted.push_back(sink->inputs[0].named(sink->label));
  for (const Stream& stream : counted) {
    std::uint64_t& rows = variant.rows.emplace_back(stream.name, 0).second;
    plan.tap({stream,
              [&rows](const Batch& batch, bool /*finished*/) { rows += batch.size(); },
              {0},
              fmt::format("{}{} {}", stream.name, title, fmt::ptr(&rows))});
  }
  if (options.replayDirectory.empty() && anyLive(plan.sinks))
    throw UsageError("--sweep needs input that ends; give each live source a file with --input NAME=FILE");
  variant.incidents.watch(plan, fmt::format("{} {}", title, fmt::ptr(&variant)));
  return plan;
}

/// One for each alert, or if there is none for each result and sink.
void addRowsOf(const Variant& variant, const RunFigures& figures, std::vector<SweepRow>& rows) {
  SweepRow values;
  for (const auto& [name, value] : variant.defines) values[name] = value;
  const std::vector<AlertTotals> alerts = variant.incidents.totals(figures);
  for (const AlertTotals& alert : alerts) {
    rows.emplace_back(values).update({{"alert", alert.name},
                                      {"incidents", alert.incidents},
                                      {"open", alert.open.size()},
                                      {"firing_seconds", alert.firing},
                                      {"longest_seconds", alert.longest}});
  }
  for (const auto& [name, count] : variant.rows) {
    if (alerts.empty()) rows.emplace_back(values).update({{"stream", name}, {"rows", count}});
  }
}

void printSweep(const std::vector<SweepRow>& rows, ResultFormat format) {
  std::vector<TextRow> table(1);
  for (const SweepRow& row : rows) {
    if (format == ResultFormat::JsonLines)
      fmt::print("{}\n", row.dump(-1, ' ', false, SweepRow::error_handler_t::replace));
    for (const auto& member : row.items()) {
      if (std::ranges::count(table[0], member.key()) == 0) table[0].push_back(member.key());
    }
  }
  for (const SweepRow& row : rows) {
    TextRow cells;
    for (const std::string& name : table[0]) {
      const SweepRow value = row.value(name, SweepRow());
      cells.push_back(value.is_null()     ? ""
                      : value.is_string() ? csvField(value.get<std::string>())
                                          : *valueText(value.get<double>()));
    }
    table.push_back(std::move(cells));
  }
  if (format == ResultFormat::Table) fmt::print("{}\n", fmt::join(alignedLines(table), "\n"));
  for (const TextRow& cells : table) {
    if (format == ResultFormat::Csv) fmt::print("{}\n", fmt::join(cells, ","));
  }
}

}  // namespace

void sweepPlan(const PlanOptions& options) {
  std::vector<Variant> variants = variantsOf(options.sweeps);
  const Query query = queryOf(options);
  const RunResult run = execute(options, [&](const Engine& engine) {
    PreparedQuery all = variantPlan(engine, query, options, variants[0]);
    all.name.clear();
    all.share = true;
    all.rewrite = all.rewrite && !options.noOptimize;
    checkNamesAreUsed(variants[0], all);
    for (Variant& variant : std::span(variants).subspan(1))
      std::ranges::move(variantPlan(engine, query, options, variant).sinks, std::back_inserter(all.sinks));
    return all;
  });
  std::vector<SweepRow> rows;
  for (const Variant& variant : variants) addRowsOf(variant, run.figures, rows);
  printSweep(rows, options.format.value_or(isatty(STDOUT_FILENO) != 0 ? ResultFormat::Table : ResultFormat::Csv));
  tell("{}", summaryText(run));
}

}  // namespace nostos
