#include "bindings/c/boundary.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <array>

#include "nostos/plan_error.h"
#include "nostos/text.h"

namespace nostos::c {
namespace {

struct CallbackError : Error {
  using Error::Error;
};

template <class Kind>
bool isA(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

int kindOf(const std::exception& error) {
  if (isA<PlanError>(error)) return NOSTOS_ERROR_PLAN;
  if (isA<DataError>(error)) return NOSTOS_ERROR_DATA;
  if (isA<IoError>(error)) return NOSTOS_ERROR_IO;
  if (isA<LimitError>(error) || isA<std::bad_alloc>(error)) return NOSTOS_ERROR_LIMIT;
  if (isA<UsageError>(error)) return NOSTOS_ERROR_USAGE;
  return isA<CallbackError>(error) ? NOSTOS_ERROR_CALLBACK : NOSTOS_ERROR_OTHER;
}

nostos_error noMemory{NOSTOS_ERROR_LIMIT, "out of memory"};

nostos_error* newError(int kind, const char* message) noexcept try {
  return new nostos_error{kind, message};
} catch (const std::bad_alloc&) {
  return &noMemory;
}

}  // namespace

nostos_error* currentError() noexcept try { throw; } catch (const std::exception& error) {
  return newError(kindOf(error), error.what());
} catch (...) {
  return newError(NOSTOS_ERROR_OTHER, "a callback has thrown");
}

void check(nostos_error* error) {
  const std::unique_ptr<nostos_error, void (*)(nostos_error*)> owned(error, nostos_error_free);
  if (owned) throw CallbackError(owned->message);
}

GivenSettings::GivenSettings(const char* const* pairs) {
  for (; pairs != nullptr && pairs[0] != nullptr; pairs += 2) {
    if (pairs[1] == nullptr) throw UsageError(fmt::format("the setting '{}' has no value", pairs[0]));
    unread_[pairs[0]] = pairs[1];
  }
}

std::optional<std::string> GivenSettings::find(const std::string& name) {
  known_.push_back(name);
  const auto entry = unread_.extract(name);
  return entry ? std::optional(entry.mapped()) : std::nullopt;
}

bool GivenSettings::flag(const std::string& name, bool fallback) {
  const std::optional<std::string> given = find(name);
  if (given && !absl::SimpleAtob(*given, &fallback)) throw UsageError(fmt::format("'{}' is true or false", name));
  return fallback;
}

std::int64_t GivenSettings::integer(const std::string& name, std::int64_t fallback) {
  const std::optional<std::string> given = find(name);
  if (given && !absl::SimpleAtoi(*given, &fallback)) throw UsageError(fmt::format("'{}' is a whole number", name));
  return fallback;
}

std::map<std::string, std::string> GivenSettings::withPrefix(const std::string& prefix) {
  std::map<std::string, std::string> found;
  std::erase_if(unread_, [&](const auto& entry) {
    return entry.first.starts_with(prefix) && found.emplace(entry.first.substr(prefix.size()), entry.second).second;
  });
  return found;
}

void GivenSettings::rejectUnread() const {
  if (!unread_.empty()) throw UsageError(unknownName("setting", unread_.begin()->first, known_));
}

Type typeOf(std::int64_t code) {
  constexpr std::array kTypes{Type::Boolean, Type::Long, Type::Double, Type::String, Type::Timestamp};
  if (code < NOSTOS_BOOLEAN || code > NOSTOS_TIMESTAMP) throw UsageError(fmt::format("{} is no type", code));
  return kTypes[code - NOSTOS_BOOLEAN];
}

Value valueOf(const nostos_value& value) {
  if (value.type == NOSTOS_NULL) return {};
  switch (typeOf(value.type)) {
    case Type::Boolean: return value.integer != 0;
    case Type::Double: return value.real;
    case Type::String:
      if (value.integer < 0 || (value.text == nullptr && value.integer > 0))
        throw DataError("a String needs its text, and a length that is not negative");
      return std::string(std::string_view(value.text, value.integer));
    case Type::Timestamp:
      if (!isInstant(value.integer)) throw DataError("a time must lie in the years 1685 to 2254");
      return Timestamp{value.integer};
    default: return value.integer;
  }
}

Column columnOf(std::span<const nostos_value> values, std::size_t step, Type type, Duration unit,
                const std::string& title) try {
  Column column(type);
  for (std::size_t i = 0; i < values.size(); i += step) {
    nostos_value value = values[i];
    if (type == Type::Timestamp && value.type == NOSTOS_LONG) {
      if (__builtin_mul_overflow(values[i].integer, unit, &value.integer) || !isInstant(value.integer))
        throw DataError(fmt::format("the time {} is out of range; check baseTimeUnit", values[i].integer));
      value.type = NOSTOS_TIMESTAMP;
    }
    column.appendValue(valueOf(value));
  }
  return column;
} catch (const Error& error) {
  throw DataError(fmt::format("{}: {}", title, error.what()));
}

Rows noRows(const std::string& stream, const Schema& schema, bool hasEnds) {
  return {std::make_shared<const Rows::Origin>(Rows::Origin{stream, schema, hasEnds}), [&] {
            Batch batch;
            for (const Field& field : schema) batch.columns.push_back(share(Column(field.type)));
            return batch;
          }()};
}

char* copyForCaller(std::string_view bytes) {
  auto* copy = new char[bytes.size() + 1];
  copy[bytes.copy(copy, bytes.size())] = '\0';
  return copy;
}

}  // namespace nostos::c

const char* nostos_version() { return NOSTOS_VERSION; }
void nostos_free(void* memory) { delete[] static_cast<char*>(memory); }

nostos_error* nostos_error_new(const char* message) { return nostos::c::newError(NOSTOS_ERROR_CALLBACK, message); }
int nostos_error_kind(const nostos_error* error) { return error->kind; }
const char* nostos_error_message(const nostos_error* error) { return error->message.c_str(); }
void nostos_error_free(nostos_error* error) {
  if (error != &nostos::c::noMemory) delete error;
}
