// What the machine, and the control groups around this process, let it use.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace nostos {

/// The tightest limits of the process's control group and those above it, in version 1 or 2.
struct GroupLimits {
  std::optional<std::size_t> cores;
  std::optional<std::size_t> bytes;
};

/// `root` is where /proc and /sys are.
GroupLimits groupLimits(const std::filesystem::path& root = "/");

/// In bytes.
std::size_t availableMemory();

}  // namespace nostos
