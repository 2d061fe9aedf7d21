// The command's own options, as the shell and `man` want them.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace nostos {

std::string manualPage(const CLI::App& app);
/// A script for bash.
std::string completionScript(const CLI::App& app);

}  // namespace nostos
