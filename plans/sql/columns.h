// What the names in a SELECT mean. Each column gets a field name that is unique, so the PQL needs no qualifiers.
#pragma once

#include <map>

#include "plans/sql/query.h"

namespace nostos::sql {

inline constexpr std::string_view kWindowStart = "window_start";
inline constexpr std::string_view kWindowEnd = "window_end";

/// A millisecond before the end of one of Flink's windows.
inline constexpr std::string_view kWindowTime = "window_time";

struct SqlColumn {
  enum class Role : std::uint8_t {
    Ordinary,
    /// The right one of a pair in USING. Only `table.name` and `table.*` reach it.
    Repeated,
    /// A window's start or end. `*` leaves it out, and it hides a column of its name.
    Bound,
    /// Such as `_file`. Only its name reaches it.
    Hidden,
  };
  std::string table;
  std::string name;
  std::string field;
  Role role = Role::Ordinary;
  /// For a time that `maxSkew` may have overruled: the field that holds the row's start.
  std::string start{};
};

using Columns = std::vector<SqlColumn>;

/// Null if there is none. Throws PlanError if there are several.
const SqlColumn* columnNamed(std::span<const SqlColumn> columns, const Syntax& name);
[[noreturn]] void failUnknownColumn(std::span<const SqlColumn> columns, const Syntax& name);

bool mentionsBounds(const Syntax& syntax);
bool mentionsAny(const Syntax& resolved, std::span<const SqlColumn> columns);

class FieldNames {
 public:
  /// `name` if that is free and PQL can spell it, or else `table.name`, or else one with a number.
  std::string claim(const std::string& name, const std::string& table = "");

 private:
  /// By lower-case name, with the last number that was put after it.
  std::map<std::string, std::size_t> taken_;
};

}  // namespace nostos::sql
