#include "runtime/machine.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

namespace nostos {
namespace {

GroupLimits limitsAmong(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "groups" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const GroupLimits limits = groupLimits(root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST(GroupLimits, AreTheTightestOfTheNestedGroups) {
  const GroupLimits limits = limitsAmong({{"proc/self/cgroup", "0::/outer/inner\n"},
                                          {"sys/fs/cgroup/outer/cpu.max", "250000 100000\n"},
                                          {"sys/fs/cgroup/outer/memory.max", "9000\n"},
                                          {"sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n"},
                                          {"sys/fs/cgroup/outer/inner/memory.max", "5000\n"},
                                          {"sys/fs/cgroup/other/memory.max", "10\n"}});
  EXPECT_EQ(limits.cores, 3);
  EXPECT_EQ(limits.bytes, 5000);
}

TEST(GroupLimits, AreReadFromVersionOne) {
  const GroupLimits limits = limitsAmong({{"proc/self/cgroup", "4:cpu,cpuacct:/job\n3:memory:/job\n"},
                                          {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n"},
                                          {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                                          {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"}});
  EXPECT_EQ(limits.cores, 1);
  EXPECT_EQ(limits.bytes, 7000);
}

TEST(GroupLimits, AreNoneWithoutAQuota) {
  const GroupLimits limits = limitsAmong({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "max\n"}});
  EXPECT_FALSE(limits.cores || limits.bytes);
}

}  // namespace
}  // namespace nostos
