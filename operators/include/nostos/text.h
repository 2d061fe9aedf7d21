// Names, durations and times as plans and messages spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/time.h"

namespace nostos {

/// Names in scripts ignore case.
std::string lowerCase(std::string_view name);
bool sameName(std::string_view a, std::string_view b);
/// "unknown column 'presure'; did you mean 'pressure'?", or with the valid names listed if none is near.
std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string>& valid);

bool isUtf8(std::string_view text);
/// Bytes from outside, made safe to show on a terminal, and cut off with "..." after about `most` bytes.
std::string excerpt(std::string_view text, std::size_t most = 80);
/// The same without a cut: control characters and bytes that are not UTF-8 are escaped.
void appendPrintable(std::string& out, std::string_view text);
/// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);
/// Text in double quotes that Graphviz shows as it is.
std::string graphvizQuoted(const std::string& text);

/// "200ms", "10s" or "1.5 hours". A bare number counts `unit`. Nothing if malformed, too long or finer than 1 ns.
std::optional<Duration> parseDuration(std::string_view text, Duration unit);
/// In the largest unit that divides it: "90s".
std::string durationText(Duration duration);
inline double secondsOf(Duration duration) { return static_cast<double>(duration) / kSecond; }
/// UTC, with as many groups of three fraction digits as it needs: `2024-03-05T10:00:00.250Z`.
std::string isoTimeText(Time time);
/// UTC unless the text says otherwise. Nothing if it is malformed or out of range.
std::optional<Time> parseIsoTime(std::string_view text);
/// Nothing if that is no real instant.
std::optional<Time> instantOf(std::int64_t seconds, std::int64_t nanoseconds);

}  // namespace nostos
