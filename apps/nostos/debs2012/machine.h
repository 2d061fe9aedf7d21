// A made-up machine that gives readings like those of the DEBS 2012 Grand Challenge.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>

#include "nostos/time.h"

namespace nostos::debs2012 {

inline constexpr std::int64_t kReadingsPerSecond = 100;

struct Reading {
  Time time;
  std::uint64_t index;
  /// mf01 to mf03, pc13 to pc15, pc25 to pc27, and res.
  std::array<std::uint32_t, 10> numbers;
  /// bm05 to bm10, then pp01 and on.
  std::array<bool, 44> signals;

  /// As a line of the challenge's file.
  void appendText(std::string& out) const;
  /// As a CDataPoint after its length.
  void appendProtobuf(std::string& out) const;
};

/// Its valves follow their sensors ever more slowly until they are serviced, its power has spikes, and its recording
/// has gaps and jumps back. A seed gives the same readings everywhere.
class Machine {
 public:
  explicit Machine(std::uint64_t seed);

  Reading next();

 private:
  std::int64_t between(std::int64_t least, std::int64_t most);
  /// The index of a reading that is this many seconds away.
  std::int64_t someTimeIn(std::int64_t leastSeconds, std::int64_t mostSeconds);
  Time nextTime();
  void setSignals(Reading& reading) const;
  void setPower(Reading& reading);

  std::mt19937_64 random_;
  std::int64_t index_ = 0;
  Time clock_;
  std::int64_t nextSpike_;
  std::int64_t nextGap_;
  std::int64_t nextJumpBack_;
  std::int64_t gaps_ = 0;
  std::int64_t spikes_ = 0;
};

}  // namespace nostos::debs2012
