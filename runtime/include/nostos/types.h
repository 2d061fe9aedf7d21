// Column types, single values and schemas.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "nostos/time.h"

namespace nostos {

enum class Type : std::uint8_t { Boolean, Integer, Long, Double, String, Timestamp };

constexpr bool isIntegral(Type type) { return type == Type::Integer || type == Type::Long; }
constexpr bool isNumeric(Type type) { return isIntegral(type) || type == Type::Double; }

std::string_view typeName(Type type);
/// Ignores case, and reads Byte and Short as Integer and Float as Double.
std::optional<Type> typeNamed(std::string_view name);

struct Timestamp {
  Time nanoseconds = 0;
  auto operator<=>(const Timestamp&) const = default;
};

/// One value outside a batch. The first alternative is null.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Timestamp>;

struct Field {
  std::string name;
  Type type = Type::Long;
  /// What may stand before the dot in `name.column`: the source first, then each named stream on the way here.
  std::vector<std::string> qualifiers{};
  /// The column from which the rows took their start, before any window moved it.
  bool isEventTime = false;
  /// For a duration, such as the difference of two times: what it counts. For a time that comes from a stream with
  /// another base unit: that unit. Otherwise zero.
  Duration unit = 0;
  /// SQL's `*` leaves it out.
  bool isHidden = false;
  /// For an event time: a row whose value was not believed took its start from its arrival.
  bool mayBeSkewed = false;
};

using Schema = std::vector<Field>;

/// The names under which columns are written: qualified only where two columns share a name.
std::vector<std::string> columnHeaders(const Schema& schema);

/// One flag for each column of a schema.
using ColumnSet = std::vector<bool>;

}  // namespace nostos
