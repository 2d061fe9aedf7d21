// What crosses between C and C++: errors, settings, values and memory.
#pragma once

#include <nostos.h>

#include <map>

#include "nostos/error.h"
#include "nostos/rows.h"

struct nostos_error {
  int kind;
  std::string message;
};

struct nostos_rows {
  /// With a batch that has no rows, if there are none.
  std::vector<nostos::Rows> batches;
};

namespace nostos::c {

/// For the exception that is being handled.
nostos_error* currentError() noexcept;

template <class Work>
nostos_error* guarded(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return currentError();
  }
}

/// Takes what a callback has returned, and throws it.
void check(nostos_error* error);

/// Remembers what was asked for, so that a misspelt name is reported.
class GivenSettings {
 public:
  explicit GivenSettings(const char* const* pairs);

  std::optional<std::string> find(const std::string& name);
  std::string text(const std::string& name) { return find(name).value_or(""); }
  bool flag(const std::string& name, bool fallback);
  std::int64_t integer(const std::string& name, std::int64_t fallback);
  /// By the rest of their names.
  std::map<std::string, std::string> withPrefix(const std::string& prefix);
  void rejectUnread() const;

 private:
  std::map<std::string, std::string> unread_;
  std::vector<std::string> known_;
};

Type typeOf(std::int64_t code);
Value valueOf(const nostos_value& value);
/// Every `step`-th of the values. A Long counts `unit` as a time. Throws DataError, which begins with `title`.
Column columnOf(std::span<const nostos_value> values, std::size_t step, Type type, Duration unit,
                const std::string& title);
Rows noRows(const std::string& stream, const Schema& schema, bool hasEnds = false);
/// For nostos_free, with a zero byte after it.
char* copyForCaller(std::string_view bytes);

}  // namespace nostos::c
