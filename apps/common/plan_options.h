// What the command line says about a plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/engine.h"

namespace nostos {

struct PlanOptions {
  std::vector<std::string> files;
  /// The text that `nostos sql` runs in place of files.
  std::optional<std::string> sql;
  /// Each is NAME=VALUE.
  std::vector<std::string> defines;
  std::vector<std::string> outputs;
  /// Each is NAME=FILE.
  std::vector<std::string> inputs;
  std::vector<std::string> histories;
  /// Each is NAME=A,B,C.
  std::vector<std::string> sweeps;
  bool dryRun = false;
  bool noOptimize = false;
  bool final = false;

  std::size_t threads = 0;
  std::size_t batchRows = 8192;
  std::size_t memoryLimit = 0;
  double speed = 0;
  std::string stateDirectory;
  std::string checkpointEvery = "10s";
  std::string recordDirectory;
  std::string replayDirectory;

  std::string outputDirectory;
  std::optional<ResultFormat> format;
  TextStyle style;
  std::string statisticsFile;
  std::string reportFile;
  std::string layoutFile;
};

EngineOptions engineOptionsOf(const PlanOptions& options);
/// Reads the plan's files, unless they are given.
Query queryOf(const PlanOptions& options, std::vector<ScriptFile> files = {});

/// Why the command refuses an INPUT.
inline constexpr const char* kInputNeedsHost =
    "only a program that embeds Nostos can feed an INPUT; use ACCESS, or in SQL give a filename or a transport";

}  // namespace nostos
