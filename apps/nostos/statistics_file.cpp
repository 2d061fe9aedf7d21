// The JSON of --stats.
#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "apps/nostos/plans.h"
#include "nostos/error.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Json = nlohmann::ordered_json;

Json nodeJson(const NodeStatistics& node) {
  Json entry{{"id", node.id},
             {"name", node.name},
             {"kind", node.kind},
             {"inputs", node.inputs},
             {"rows_in", node.rowsIn},
             {"rows_out", node.rowsOut},
             {"late", node.late},
             {"failed_values", node.failedValues},
             {"busy_seconds", secondsOf(node.busy)},
             {"state_bytes", node.stateBytes}};
  if (!node.waitingFor.empty()) entry["waiting_for"] = node.waitingFor;
  if (node.role != NodeStatistics::Role::Sink) return entry;
  entry["undelivered"] = node.undelivered;
  entry["latency_seconds"] = {{"min", secondsOf(node.latency.min())},
                              {"mean", node.latency.mean() / kSecond},
                              {"p50", secondsOf(node.latency.quantile(0.5))},
                              {"p99", secondsOf(node.latency.quantile(0.99))},
                              {"max", secondsOf(node.latency.max())}};
  return entry;
}

void addTo(Json& entry, const char* key, std::uint64_t count) {
  entry[key] = entry.value(key, std::uint64_t{0}) + count;
}

}  // namespace

void writeStatisticsFile(const std::string& path, const RunResult& run, const std::vector<AlertTotals>& alerts) {
  const auto& [figures, seconds, stopped] = run;
  Json all{{"seconds", seconds}, {"sources", Json::object()}, {"sinks", Json::object()}, {"operators", Json::array()}};
  for (const NodeStatistics& node : figures) {
    all["operators"].push_back(nodeJson(node));
    if (node.role == NodeStatistics::Role::Operator) continue;
    const bool isSource = node.role == NodeStatistics::Role::Source;
    Json& entry = *all[isSource ? "sources" : "sinks"].emplace(node.name, Json::object()).first;
    addTo(entry, "rows", isSource ? node.source.rows : node.rowsIn - node.undelivered);
    if (isSource) {
      addTo(entry, "late", node.source.late);
      addTo(entry, "malformed", node.source.malformed);
      addTo(entry, "empty", node.source.empty);
      addTo(entry, "lost", node.details.lost);
      addTo(entry, "ignored", node.details.ignored);
      addTo(entry, "skewed", node.details.skewed);
      addTo(entry, "bytes", node.source.bytesRead);
    } else {
      addTo(entry, "undelivered", node.undelivered);
    }
  }
  for (const AlertTotals& alert : alerts) {
    all["alerts"][alert.name] = {{"incidents", alert.incidents},
                                 {"open", alert.open.size()},
                                 {"firing_seconds", alert.firing},
                                 {"longest_seconds", alert.longest}};
  }
  std::ofstream file;
  if (path != "-") file.open(path);
  std::ostream& out = path == "-" ? std::cout : file;
  out << all.dump(2, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
  if (!out) throw IoError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

}  // namespace nostos
