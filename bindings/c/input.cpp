#include <fmt/format.h>

#include "bindings/c/handles.h"

namespace {

nostos_error* fullError() { return new nostos_error{NOSTOS_ERROR_FULL, "too much is unprocessed"}; }

}  // namespace

struct nostos_input {
  std::string name;
  nostos::NamedInput input;

  template <class Push>
  nostos_error* push(int wait, const char* position, Push send) const noexcept {
    nostos_error* full = nullptr;
    nostos_error* error = nostos::c::guarded([&] {
      const nostos::Pushed outcome = send(
          nostos::PushOptions{wait != 0, position != nullptr ? std::optional<std::string>(position) : std::nullopt});
      if (outcome == nostos::Pushed::Full) full = fullError();
      if (outcome == nostos::Pushed::Stopped)
        throw nostos::UsageError(fmt::format("the input {} has ended, or its engine has stopped or failed", name));
    });
    return error != nullptr ? error : full;
  }
};

using namespace nostos;     // NOLINT(google-build-using-namespace)
using namespace nostos::c;  // NOLINT(google-build-using-namespace)

nostos_error* nostos_engine_input(nostos_engine* engine, const char* name, nostos_input** out) {
  return guarded([&] { *out = new nostos_input{name, engine->engine->input(name)}; });
}

nostos_error* nostos_input_columns(const nostos_input* input, nostos_rows** out) {
  return guarded([&] { *out = new nostos_rows{{noRows(input->name, input->input.schema())}}; });
}

nostos_error* nostos_input_push_values(nostos_input* input, const nostos_value* values, size_t count, int wait,
                                       const char* position) {
  return input->push(wait, position, [&](const PushOptions& options) {
    const Schema& schema = input->input.schema();
    if (count % schema.size() != 0)
      throw DataError(fmt::format("input {} has {} columns, but got {} values", input->name, schema.size(), count));
    std::vector<ColumnPtr> columns;
    for (const Field& field : schema) {
      columns.push_back(
          share(columnOf(std::span(values, count).subspan(std::min(count, columns.size())), schema.size(), field.type,
                         input->input.unit(), "input " + input->name + ", column " + field.name)));
    }
    return input->input.pushColumns(std::move(columns), options);
  });
}

nostos_error* nostos_input_push_arrow(nostos_input* input, const ArrowSchema* schema, const ArrowArray* array, int wait,
                                      const char* position) {
  return input->push(wait, position, [&](const PushOptions& options) {
    return input->input.pushColumns(importArrow(*schema, *array, input->input.schema(), input->input.unit()), options);
  });
}

nostos_error* nostos_input_heartbeat(nostos_input* input, const nostos_value* time, int wait) {
  return input->push(wait, nullptr, [&](const PushOptions& options) {
    const Column given = columnOf({time, 1}, 1, Type::Timestamp, input->input.unit(), "the heartbeat");
    if (given.isNull(0)) throw DataError("a heartbeat needs a time");
    return input->input.heartbeat({given.integer(0)}, options);
  });
}

nostos_error* nostos_input_end(nostos_input* input) {
  return guarded([&] { input->input.end(); });
}

const char* nostos_input_position(const nostos_input* input) {
  const std::optional<std::string>& position = input->input.recoveredPosition();
  return position ? position->c_str() : nullptr;
}

void nostos_input_free(nostos_input* input) { delete input; }
