#include <CLI/CLI.hpp>

#include "apps/nostos/commands.h"
#include "apps/nostos/debs2012/generate.h"
#include "apps/nostos/example_data.h"
#include "nostos/error.h"

namespace nostos {

void addGenerateCommand(CLI::App& app) {
  const auto options = std::make_shared<debs2012::GenerateOptions>();
  CLI::App* command = app.add_subcommand("generate", "Make up data for the example plans");
  const auto upTo = [](double most) { return CLI::Range(0.0, most).description(""); };
  const CLI::Validator port = CLI::Range(1, UINT16_MAX).description("");
  std::vector<std::string> kinds{"debs2012"};
  std::string kindHelp = "debs2012: a factory machine's 100 readings a second";
  for (const ExampleData& example : exampleData()) {
    kinds.push_back(example.name);
    kindHelp += "\n" + example.name + ": " + example.help;
  }
  const CLI::Option* kind = command->add_option("KIND", std::as_const(kindHelp))
                                ->required()
                                ->expected(1)
                                ->check(CLI::IsMember(kinds).description(""));
  command->add_option("--rows", options->rows, "How many readings")->check(upTo(1e10))->capture_default_str();
  command->add_option("--seed", options->seed, "The same seed gives the same bytes")->capture_default_str();
  command->add_option("--format", options->format, "Tab-separated lines, or messages after their lengths")
      ->check(CLI::IsMember({"text", "protobuf"}))
      ->capture_default_str();
  CLI::Option* output =
      command->add_option("-o,--output", options->output, "By default standard output")->type_name("FILE");
  CLI::Option* connect = command->add_option("--connect", options->connect, "Send to the server at this port")
                             ->type_name("PORT")
                             ->check(port)
                             ->excludes(output);
  command->add_option("--listen", options->listen, "Send to the first client of this port")
      ->type_name("PORT")
      ->check(port)
      ->excludes(output, connect);
  command->add_option("--host", options->host, "For --connect and --listen")->capture_default_str();
  command->add_option("--speed", options->speed, "Send at this many times real time; by default flat out")
      ->check(CLI::Range(1e-3, 1e12).description(""))
      ->type_name("FACTOR");
  command->callback([options, kind, command] {
    for (const ExampleData& example : exampleData()) {
      if (example.name != kind->as<std::string>()) continue;
      if (command->count("--rows") + command->count("--format") + command->count("--speed") > 0) {
        throw UsageError("--rows, --format and --speed are for debs2012; " + example.name +
                         " is CSV of a fixed length");
      }
      return debs2012::send(example.generate(options->seed), *options);
    }
    debs2012::generate(*options);
  });
}

}  // namespace nostos
