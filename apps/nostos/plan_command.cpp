#include <CLI/CLI.hpp>

#include "apps/nostos/commands.h"
#include "apps/nostos/plans.h"
#include "apps/service/serve.h"

namespace nostos {
namespace {

constexpr std::size_t kMostThreads = 256;
constexpr std::size_t kMostBatchRows = 1U << 20U;

void addDefineOption(CLI::App& command, PlanOptions& options) {
  command.add_option("-D", options.defines, "Define a name; this wins over #DEFINE")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void addInputOption(CLI::App& command, PlanOptions& options) {
  command.add_option("--input", options.inputs, "Read these files in place of a source; may be repeated")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
}

CLI::Option* addWarmOption(CLI::App& command, PlanOptions& options) {
  return command.add_option("--warm", options.histories, "Read a source's history first, and tell only of what lasts")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
}

CLI::App* addPlanCommand(CLI::App& app, const std::string& name, const std::string& help, PlanOptions& options) {
  CLI::App* command = app.add_subcommand(name, help);
  if (name == "sql") {
    command->add_option("QUERY", options.sql, "SQL statements, a .sql file, or - for standard input")->required();
  } else {
    command->add_option("PLAN", options.files, "Script files or folders of them, read as one in this order")
        ->required();
  }
  addDefineOption(*command, options);
  addInputOption(*command, options);
  command->add_option("--output", options.outputs, "Write this stream instead of the results; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command->add_flag("--final", options.final,
                    "Drop the rows that later input revises, which leaves what a database gives");
  command->add_flag("--no-optimize", options.noOptimize, "Run the plan as written");
  command->add_flag("--intervals", options.style.intervals, "Append valid_from and valid_to to each result");
  return command;
}

void addExecutionOptions(CLI::App& command, PlanOptions& options) {
  command.add_option("--threads", options.threads, "Compute threads; by default one for each core")
      ->check(CLI::Range(std::size_t{1}, kMostThreads));
  command.add_option("--batch-rows", options.batchRows, "The most rows in a batch")
      ->check(CLI::Range(std::size_t{1}, kMostBatchRows))
      ->capture_default_str();
  command
      .add_option("--memory-limit", options.memoryLimit,
                  "For all operator state, such as 500MB; by default half of the machine's memory")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
  command.add_option("--speed", options.speed, "Replay files at this many times real time")
      ->check(CLI::Range(1e-6, 1e12).description(""))
      ->type_name("FACTOR");
  command.add_option("--stats", options.statisticsFile, "Write figures about the run as JSON")->type_name("FILE");
}

void addOutputOptions(CLI::App& command, PlanOptions& options) {
  command.add_option("--output-dir", options.outputDirectory, "Write each result to a file of its name there")
      ->type_name("DIR");
  const auto setFormat = [&options](const std::string& name) {
    options.format = name == "table" ? ResultFormat::Table
                     : name == "csv" ? ResultFormat::Csv
                                     : ResultFormat::JsonLines;
  };
  command
      .add_option_function<std::string>(
          "--format", setFormat,
          "By default a table on a terminal, and in a pipe CSV, or JSON Lines for several results")
      ->check(CLI::IsMember({"table", "csv", "jsonl"}));
  const auto setTimeFormat = [&options](const std::string& name) { options.style.timesAsNumbers = name == "number"; };
  command
      .add_option_function<std::string>("--time-format", setTimeFormat,
                                        "Timestamps as ISO 8601 or as a count of base units")
      ->check(CLI::IsMember({"iso", "number"}));
  command.add_flag("--raw-text", options.style.rawText,
                   "Do not guard CSV text that a spreadsheet would run as a formula");
}

CLI::Option* addStateOptions(CLI::App& command, PlanOptions& options) {
  CLI::Option* state =
      command.add_option("--state-dir", options.stateDirectory, "Keep checkpoints there, and resume from the newest")
          ->type_name("DIR");
  command.add_option("--checkpoint-every", options.checkpointEvery, "Such as 200ms or 1min")
      ->type_name("DURATION")
      ->capture_default_str()
      ->needs(state);
  return state;
}

void addServeCommand(CLI::App& app, const std::shared_ptr<PlanOptions>& plans) {
  const auto options = std::make_shared<ServeOptions>();
  CLI::App* command = app.add_subcommand("serve", "Keep plans running, with an HTTP API, metrics and the studio");
  const auto addText = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command->add_option(flag, value, help)->type_name(type)->allow_extra_args(false);
  };
  command->add_option("PLAN", plans->files, "Script files or folders of them, read as one in this order");
  addDefineOption(*command, *plans);
  addInputOption(*command, *plans);
  addWarmOption(*command, *plans);
  command->add_option("--port", options->port, "0 takes a free one")->capture_default_str();
  addText("--host", options->host, "ADDRESS", "Listen there; off loopback, reading needs the token too")
      ->capture_default_str();
  addText("--token-file", options->tokenFile, "FILE", "Keep the token there, so that it outlives a restart");
  addText("--data-dir", options->dataDirectory, "DIR", "For scripts, layouts, and the only files of added plans");
  addText("--allow-network", options->allowedAddresses, "HOST[:PORT]", "Added plans may use this; may be repeated");
  addText("--allow-env", options->allowedVariables, "NAME", "Added plans may read this variable; may be repeated");
  addText("--allow-host", options->allowedHosts, "NAME", "Browsers reach the server by this name; may be repeated");
  addText("--output-dir", plans->outputDirectory, "DIR", "Write each result of the PLAN files there, as CSV");
  addStateOptions(*command, *plans);
  addExecutionOptions(*command, *plans);
  command->remove_option(command->get_option("--stats"));
  command->callback([plans, options] { serve(*plans, *options); });
}

void addRunOptions(CLI::App& command, PlanOptions& options) {
  addExecutionOptions(command, options);
  addOutputOptions(command, options);
  CLI::Option* report =
      command.add_option("--report", options.reportFile, "Write a web page with charts of the results")
          ->type_name("FILE");
  command.add_option("--layout", options.layoutFile, "Arrange the report as this layout from the studio says")
      ->type_name("FILE")
      ->needs(report);
  CLI::Option* state = addStateOptions(command, options);
  CLI::Option* record =
      command.add_option("--record", options.recordDirectory, "Store what the sources give there, for --replay")
          ->type_name("DIR")
          ->excludes(state);
  command.add_option("--replay", options.replayDirectory, "Take the input from a recording instead of the sources")
      ->type_name("DIR")
      ->excludes(state, record, "--speed", addWarmOption(command, options));
  CLI::Option* dryRun =
      command.add_flag("--dry-run", options.dryRun, "Show what the sinks would send, and send nothing");
  dryRun->excludes(state);
  command.add_option("--sweep", options.sweeps, "Compare values of a define in one pass, and send nothing")
      ->type_name("NAME=A,B,C")
      ->allow_extra_args(false)
      ->excludes(state, record, report, "--output-dir");
}

void addTestCommand(CLI::App& app, const std::shared_ptr<PlanOptions>& options) {
  CLI::App* command = app.add_subcommand("test", "Run a rule on rows from a .test file, and compare what it gives");
  command->add_option("FILE", options->files, "Tests, folders of tests, and rules for them")->required();
  addDefineOption(*command, *options);
  command->add_flag("--final", options->final, "Drop the rows that later input revises");
  command->callback([options] {
    if (!testRules(*options)) throw CLI::RuntimeError(1);
  });
}

}  // namespace

void addPlanCommands(CLI::App& app) {
  const auto options = std::make_shared<PlanOptions>();

  CLI::App* run = addPlanCommand(app, "run", "Run a plan until its input ends or Ctrl-C", *options);
  addRunOptions(*run, *options);
  run->callback([options] { runPlan(*options); });
  addServeCommand(app, options);

  CLI::App* sql =
      addPlanCommand(app, "sql", "Run SQL, such as \"SELECT * FROM 'plant.csv' WHERE temp > 90\"", *options);
  addRunOptions(*sql, *options);
  const CLI::Option* onlyPrints = sql->add_flag("--pql")->description("Print the query as PQL instead of running it");
  sql->callback([options, onlyPrints] {
    if (*onlyPrints) return printAsPql(*options);
    runPlan(*options);
  });

  addTestCommand(app, options);

  CLI::App* bench = addPlanCommand(
      app, "bench", "Run a plan with its output discarded, and show throughput, latency and time per operator",
      *options);
  addExecutionOptions(*bench, *options);
  bench->callback([options] { benchPlan(*options); });

  addPlanCommand(app, "check", "Check a plan without running it, and warn of state that grows without bound", *options)
      ->callback([options] { checkPlan(*options); });

  CLI::App* explain = addPlanCommand(app, "explain", "Show a plan before and after the optimizer", *options);
  CLI::Option* format = explain->add_option("--format", "Text, or a picture for Graphviz")
                            ->expected(1)
                            ->check(CLI::IsMember({"text", "dot", "graphviz"}));
  const CLI::Option* pql = explain->add_flag("--pql")->description("Print it as PQL that runs")->excludes(format);
  explain->callback([options, format, pql] {
    if (*pql) return printAsPql(*options);
    explainPlan(*options, *format && format->as<std::string>() != "text");
  });
}

}  // namespace nostos
