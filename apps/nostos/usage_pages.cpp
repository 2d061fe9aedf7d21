#include "apps/nostos/usage_pages.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

namespace nostos {
namespace {

/// It begins with a character of no width, so that it is never taken for a request.
std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\"", "\\(dq"}, {"\n", " "}});
}

std::vector<const CLI::App*> commandsOf(const CLI::App& app) { return app.get_subcommands({}); }

/// As in "csv jsonl". Empty unless the option takes one of a few words.
std::string choicesOf(const CLI::Option& option) {
  std::string choices;
  RE2::PartialMatch(option.get_type_name(), R"(\{(.*)\})", &choices);
  return absl::StrReplaceAll(choices, {{",", " "}});
}

std::string valueOf(const CLI::Option& option) {
  const std::string choices = absl::StrReplaceAll(choicesOf(option), {{" ", "|"}});
  return choices.empty() ? option.get_type_name().substr(0, option.get_type_name().find(':')) : choices;
}

std::string manualSection(const CLI::App& command, const std::string& path) {
  std::string usage = path;
  std::string options;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    const std::string name = option->get_name();
    if (option->get_positional()) usage += " " + name + (option->get_items_expected_max() > 1 ? "..." : "");
    const bool hasValue = !option->get_positional() && option->get_items_expected_max() > 0;
    options += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(name),
                           hasValue ? " \\fI" + roff(valueOf(*option)) + "\\fR" : "", roff(option->get_description()));
  }
  std::string text = fmt::format(".SS \"{}\"\n{}.\n{}", roff(usage), roff(command.get_description()), options);
  for (const CLI::App* inner : commandsOf(command)) text += manualSection(*inner, path + " " + inner->get_name());
  return text;
}

/// Branches of a `case` on the command so far, a colon and the last word.
std::string completionCases(const CLI::App& command, const std::string& path) {
  std::string cases;
  std::vector<std::string> flags;
  std::vector<std::string> words;
  for (const CLI::Option* option : command.get_options()) {
    const std::string choices = choicesOf(*option);
    if (option->get_positional()) {
      if (!choices.empty()) words.push_back(choices);
      continue;
    }
    flags.push_back(option->get_name());
    if (option->get_items_expected_max() > 0)
      cases += fmt::format("    '{}:{}') words='{}' ;;\n", path, option->get_name(), choices);
  }
  for (const CLI::App* inner : commandsOf(command)) {
    words.push_back(inner->get_name());
    cases += completionCases(*inner, path + " " + inner->get_name());
  }
  return cases +
         fmt::format("    '{}:'*) words='{}' flags='{}' ;;\n", path, fmt::join(words, " "), fmt::join(flags, " "));
}

std::string commandPaths(const CLI::App& command, const std::string& path) {
  std::string paths = "'" + path + "'";
  for (const CLI::App* inner : commandsOf(command))
    paths += " | " + commandPaths(*inner, path + " " + inner->get_name());
  return paths;
}

}  // namespace

std::string manualPage(const CLI::App& app) {
  std::string commands;
  for (const CLI::App* command : commandsOf(app)) commands += manualSection(*command, "nostos " + command->get_name());
  return fmt::format(R"(.TH NOSTOS 1 "" "nostos {}"
.SH NAME
nostos \- {}
.SH SYNOPSIS
\fBnostos\fR \fICOMMAND\fR [\fIOPTION\fR]... [\fIARGUMENT\fR]...
.SH COMMANDS
{}.SH EXIT STATUS
0 when done or stopped, 1 for bad data or a failure of input or output, and 2 for a bad plan or bad arguments.
.SH FILES
.TP
.I /etc/nostos/rules
The scripts that nostos.service runs.
.TP
.I /etc/nostos/environment
Its environment variables.
.TP
.I /var/lib/nostos
Its working directory, with its checkpoints and its token.
.SH SEE ALSO
The manual in /usr/share/doc/nostos.
)",
                     NOSTOS_VERSION, roff(app.get_description()), commands);
}

std::string completionScript(const CLI::App& app) {
  return fmt::format(R"sh(# Written by `nostos help --completion`. Where it has no word to offer, bash offers files.
_nostos() {{
  local command=nostos word words='' flags=''
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in {}) command+=" $word" ;; esac
  done
  case "$command:$3" in
{}  esac
  [[ $2 == -* ]] && words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _nostos nostos
)sh",
                     commandPaths(app, "nostos"), completionCases(app, "nostos"));
}

}  // namespace nostos
