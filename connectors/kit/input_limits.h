// The bounds on input, which docs/sources-and-sinks.md lists.
#pragma once

#include <cstddef>

namespace nostos {

/// A line, a quoted record over several lines, or a message.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{4} << 20;
/// Keeps a stray quote from swallowing a feed.
inline constexpr std::size_t kMaxLinesInRecord = 1000;
inline constexpr std::size_t kMaxLinesAboveHeader = 100;
inline constexpr std::size_t kMaxColumns = 4096;
/// JSON objects and arrays, and protobuf messages and groups.
inline constexpr std::size_t kMaxNesting = 64;
/// The outer members of one record, times the elements for which `unnest` repeats them.
inline constexpr std::size_t kMaxUnnestedBytes = std::size_t{256} << 20;
/// What a schema is inferred from.
inline constexpr std::size_t kSampleBytes = std::size_t{8} << 20;
/// At one time, for each server.
inline constexpr std::size_t kMaxConnections = 256;

}  // namespace nostos
