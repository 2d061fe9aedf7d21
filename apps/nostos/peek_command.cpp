#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "apps/nostos/commands.h"
#include "nostos/peek.h"

namespace nostos {

void addPeekCommand(CLI::App& app) {
  const auto options = std::make_shared<PeekOptions>();
  CLI::App* command = app.add_subcommand("peek", "Show a file's first rows and a source statement that reads it");
  command
      ->add_option("FILE", options->file,
                   "Delimited text, JSON, a log, line protocol, or with --proto protobuf messages")
      ->required();
  command->add_option("--rows", options->rows, "How many rows to show")
      ->check(CLI::Range(0, 10'000).description(""))
      ->capture_default_str();
  command->add_option("--time", options->settings["time"], "The column that holds each row's time");
  command->add_option("--delimiter", options->settings["delimiter"], "What parts the fields");
  command->add_option("--date-format", options->settings["dateFormat"], "How times are spelt: dd/MM/yyyy HH:mm:ss");
  command->add_option("--timezone", options->settings["timezone"], "The zone of times that name none");
  command->add_option("--encoding", options->settings["encoding"], "Of text that is not UTF-8");
  command->add_option("--proto", options->settings["proto"], "The .proto file");
  command->add_option("--type", options->settings["type"], "The message type in it");
  command->callback([options] { fmt::print("{}", peek(*options)); });
}

}  // namespace nostos
