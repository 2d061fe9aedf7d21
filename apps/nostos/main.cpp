#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "apps/common/messages.h"
#include "apps/nostos/commands.h"
#include "apps/nostos/help.h"
#include "apps/nostos/plans.h"
#include "apps/nostos/usage_pages.h"

namespace nostos {
namespace {

constexpr int kBadData = 1;
constexpr int kBadPlan = 2;

void addHelpCommand(CLI::App& app) {
  CLI::App* help = app.add_subcommand("help", "Describe an operator, a function or a command, or list them all");
  const CLI::Option* topic = help->add_option("NAME", "An operator, function or command")->expected(1);
  const CLI::Option* markdown = help->add_flag("--markdown")->description("Print the whole reference as Markdown");
  const CLI::Option* manual = help->add_flag("--man")->description("Print the manual page");
  const CLI::Option* completion = help->add_flag("--completion")->description("Print the completion script for bash");
  help->callback([&app, topic, markdown, manual, completion] {
    if (*manual || *completion) return fmt::print("{}", *manual ? manualPage(app) : completionScript(app));
    const Catalogue catalogue = idleEngine().catalogue();
    if (*markdown) return fmt::print("{}", referenceMarkdown(catalogue));
    if (!*topic)
      return fmt::print("{}\n{}", app.get_formatter()->make_help(&app, "nostos", CLI::AppFormatMode::Normal),
                        catalogueOverview(catalogue));
    const auto name = topic->as<std::string>();
    const auto commands = app.get_subcommands([&](const CLI::App* command) { return command->check_name(name); });
    fmt::print("{}", commands.empty() ? helpOn(catalogue, name) : commands[0]->help("nostos"));
  });
}

int fail(const std::exception& error, int status) {
  tell("nostos: {}\n", error.what());
  return status;
}

/// As after `| head`, which is no news to whoever wrote that.
bool readerHasLeft() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) == 1 && (output.revents & POLLERR) != 0;
}

int run(int count, char** arguments) {
  CLI::App app("Continuous queries on sensor logs and live feeds", "nostos");
  app.set_version_flag("--version", "nostos " NOSTOS_VERSION);
  app.require_subcommand(0, 1);
  addPlanCommands(app);
  addEstimateCommand(app);
  addPeekCommand(app);
  addGenerateCommand(app);
  addHelpCommand(app);
  try {
    app.parse(count, arguments);
    if (!app.get_subcommands().empty()) return 0;
    tell("{}", app.help());
    return kBadPlan;
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadPlan;
  } catch (const PlanError& error) {
    tell("{}{}\n", error.place().file ? "" : "nostos: ", error.what());
    return kBadPlan;
  } catch (const UsageError& error) {
    return fail(error, kBadPlan);
  } catch (const std::bad_alloc&) {
    return fail(LimitError("the system gave no more memory; set --memory-limit below what the process may use"),
                kBadData);
  } catch (const std::exception& error) {
    return readerHasLeft() ? kBadData : fail(error, kBadData);
  }
}

}  // namespace
}  // namespace nostos

int main(int count, char** arguments) {
  // A closed pipe or a file size limit then shows as a failed write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return nostos::run(count, arguments);
}
