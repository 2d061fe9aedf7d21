// Predicts latencies before anything runs. All times are seconds. docs/latency-model.md derives the formulas.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nostos/engine.h"

namespace nostos {

struct UnitInput {
  /// The name of another unit.
  std::string from;
  /// A result takes this many events, or else a window of this many seconds. With neither, this input triggers none.
  std::int64_t events = 0;
  double seconds = 0;
  /// How long its events are held up on the way. It is negative where a window closes early because it shares its
  /// grid with one upstream.
  double wait = 0;
  /// The events that must have come before the first result.
  std::int64_t least = 0;
};

/// An event processing unit of any stream engine.
struct Unit {
  enum class Needs : std::uint8_t {
    All,
    Any,
    /// As Any, but its reactivity is that of the slowest input, so that it bounds every result.
    Each,
  };

  std::string name;
  std::vector<UnitInput> inputs{};
  Needs needs = Needs::All;
  /// Events a second, for a unit without inputs.
  double rate = 0;
  /// The processing time of one result.
  double p = 0;
  /// The processing time of each event that enters a window. It counts as load but not as latency.
  double pEvent = 0;
  /// The events in one result, and the time that they are spread over.
  double emits = 1;
  double lasts = 0;
  /// The share of its results that it lets out.
  double passes = 1;
};

/// Where a figure lies that depends on when a row comes, or on chance.
struct Range {
  double least = 0;
  /// The mean of a reactivity latency, and the median of the others.
  double usual = 0;
  double most = 0;
};

/// A figure, and the names of the units on its critical path, from an input to the output.
struct Metric {
  double value = 0;
  std::vector<std::string> path;
  /// The value is its upper end for a reactivity latency, and otherwise its `usual`.
  Range range{};
};

struct OutputEstimate {
  std::string name;
  /// From the beginning of the input to the beginning of the output, and to its end.
  Metric outputLatency;
  Metric activityLatency;
  /// From the end of the input to the beginning of the output.
  Metric reactivityLatency;
  /// The fewest input events that give any output.
  Metric complexity;
  double rate = 0;
  /// The unit that adds most to the reactivity latency.
  std::string costliest;
  /// The part of the reactivity latency after the event that lets a result leave. A run measures this at its sinks.
  double processing = 0;
};

struct UnitEstimate {
  Unit unit;
  /// Events a second, and the gap between one set of events and the next. Of several inputs, the sum and the shortest.
  double inputRate = 0;
  double inputSilence = 0;
  double outputRate = 0;
  double outputSilence = 0;
  /// What it adds to the reactivity latency.
  double delay = 0;
  /// The share of the time that it is busy. Above 1 it cannot keep up.
  double load = 0;
  /// In the estimate of a running query, the id of the node that it stands for. Otherwise zero.
  std::uint64_t node = 0;
};

struct Estimate {
  /// Each after its inputs.
  std::vector<UnitEstimate> units;
  /// One for each unit that no other reads.
  std::vector<OutputEstimate> outputs;
  std::vector<std::string> warnings;
  /// Which figures are defaults.
  std::vector<std::string> assumptions;
};

struct EstimateSettings {
  /// Rows a second of event time, by the name of the source.
  std::map<std::string, double> rates{};
  /// For the sources that `rates` leaves out. If it is zero they are an error.
  double defaultRate = 0;
  /// The statistics of a sample run, for processing times and selectivities.
  std::vector<NodeStatistics> profile{};
  /// Event time passes at this many times real time.
  double speed = 1;
  /// The plan's sources are files of sample data. It is run on them for the rates, the profile, and what the data
  /// decides.
  bool learnsFromInput = false;
  /// The time to wake a sink's thread. If unset, it and the time from operator to operator are measured.
  std::optional<double> wake{};
};

/// Throws UsageError for a cycle, an unknown name, or a figure that is missing or out of range.
Estimate estimate(const std::vector<Unit>& graph);

/// For the query as an engine with these options would run it. Throws PlanError, or UsageError for a missing rate.
Estimate estimate(const Query& query, const EstimateSettings& settings, const EngineOptions& options = {});

}  // namespace nostos
