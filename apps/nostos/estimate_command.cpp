#include <CLI/CLI.hpp>

#include "apps/nostos/commands.h"
#include "apps/nostos/estimate/estimate_options.h"

namespace nostos {

void addEstimateCommand(CLI::App& app) {
  const auto options = std::make_shared<EstimateOptions>();
  CLI::App* command = app.add_subcommand("estimate", "Predict the latency of a plan or a graph, or compare several");
  command->add_option("PLAN", options->plan.files, "Each is a script, or a graph of units in JSON")->required();
  const auto addList = [&](const char* name, std::vector<std::string>& list, const char* type, const char* help) {
    command->add_option(name, list, help)->type_name(type)->allow_extra_args(false);
  };
  addList("-D", options->plan.defines, "NAME=VALUE", "Define a name; this wins over #DEFINE");
  addList("--output", options->plan.outputs, "NAME", "Estimate this stream instead of the results; may be repeated");
  addList("--rate", options->rates, "SOURCE=RATE", "Rows a second; without SOURCE=, of every other source");
  addList("--profile", options->profiles, "FILE",
          "The --stats file of a sample run; one for each plan, or one for all");
  addList("--sample", options->samples, "SOURCE=FILE",
          "Learn rates, costs and what the data decides from these rows; one source needs no SOURCE=");
  command->add_option("--wake", options->wake, "The time to wake a thread, such as 50us, in place of measuring it")
      ->type_name("DURATION");
  command->add_flag("--no-optimize", options->plan.noOptimize, "Estimate the plan as written");
  command->add_flag("--intervals", options->plan.style.intervals, "Results wait for their ends, as in `run`");
  command->add_option("--speed", options->speed, "Event time passes at this many times real time")
      ->check(CLI::Range(1e-6, 1e12).description(""))
      ->type_name("FACTOR");
  command->add_option("--budget", options->budget, "Exit with 1 if a reactivity latency exceeds this, such as 50ms")
      ->type_name("DURATION");
  command
      ->add_option("--sweep", options->sweep,
                   "Vary SOURCE.rate, a defined name or UNIT.FIGURE over A,B,C or FROM:TO or FROM:TO:COUNT")
      ->type_name("NAME=VALUES");
  command->add_option("--format", options->format, "Tables, JSON, or a picture for Graphviz")
      ->check(CLI::IsMember({"table", "json", "dot", "graphviz"}))
      ->capture_default_str();
  command->callback([options] {
    if (!runEstimate(*options)) throw CLI::RuntimeError(1);
  });
}

}  // namespace nostos
