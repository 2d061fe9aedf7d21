#include "runtime/machine.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace nostos {
namespace {

void tighten(std::optional<std::size_t>& limit, std::size_t value) { limit = std::min(value, limit.value_or(value)); }

/// Without a limit the files read "max" or -1.
void readGroup(const std::filesystem::path& group, GroupLimits& limits) {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) tighten(limits.cores, (quota + period - 1) / period);
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    long bytes = 0;
    if (std::ifstream(group / name) >> bytes && bytes > 0) tighten(limits.bytes, bytes);
  }
}

}  // namespace

GroupLimits groupLimits(const std::filesystem::path& root) {
  GroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is `number:controllers:path`. Version 2 has no controllers there, and is mounted at the top.
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    readGroup(group, limits);
    for (const std::filesystem::path& part : std::filesystem::path(path).relative_path())
      readGroup(group /= part, limits);
  }
  return limits;
}

std::size_t availableMemory() {
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(physical, groupLimits().bytes.value_or(physical));
}

}  // namespace nostos
