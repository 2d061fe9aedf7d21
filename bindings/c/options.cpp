// An engine's settings, and the functions that a host adds.
#include <fmt/format.h>

#include "bindings/c/handles.h"
#include "nostos/function.h"

struct nostos_call {
  std::string title;
  nostos::Column results;
};

namespace nostos::c {
namespace {

Rows argumentsAt(const detail::KernelRun& run, const Selection& rows) {
  Schema schema;
  Batch batch;
  Column starts(Type::Timestamp);
  starts.words.resize(rows.size(), kBeginning);
  batch.starts = share(std::move(starts));
  for (const Column* argument : run.arguments) {
    schema.push_back({std::to_string(schema.size()), argument->type});
    Column values(argument->type);
    // A constant string is stored once.
    Selection first;
    if (argument->size() < run.rows) first.resize(rows.size(), 0);
    values.appendRows(*argument, first.empty() ? rows : first);
    batch.columns.push_back(share(std::move(values)));
  }
  return {std::make_shared<const Rows::Origin>(Rows::Origin{"arguments", std::move(schema)}), std::move(batch)};
}

void runHostFunction(const std::string& name, nostos_function function, void* data, detail::KernelRun& run) {
  Selection rows;
  for (std::uint32_t row = 0; row < run.rows; ++row) {
    if (!run.result.isNull(row)) rows.push_back(row);
  }
  nostos_call call{"the result of " + name, Column(run.result.type)};
  if (!rows.empty()) check(function(data, new nostos_rows{{argumentsAt(run, rows)}}, &call));
  if (call.results.size() != rows.size())
    throw DataError(fmt::format("{} gave {} results for {} rows", name, call.results.size(), rows.size()));
  Column all(run.result.type);
  for (std::size_t row = 0, next = 0; row < run.rows; ++row) {
    if (run.result.isNull(row)) {
      all.appendNull();
    } else {
      all.appendRow(call.results, next++);
    }
  }
  run.result = std::move(all);
}

}  // namespace
}  // namespace nostos::c

using namespace nostos;     // NOLINT(google-build-using-namespace)
using namespace nostos::c;  // NOLINT(google-build-using-namespace)

nostos_error* nostos_options_new(const char* const* settings, nostos_options** out) {
  return guarded([&] {
    GivenSettings given(settings);
    auto options = std::make_unique<nostos_options>();
    EngineOptions& engine = options->engine;
    engine.threads = given.integer("threads", 0);
    engine.memoryLimit = given.integer("memory_limit", 0);
    engine.acceptsLaterQueries = given.flag("later_queries", true);
    engine.stateDirectory = given.text("state_dir");
    engine.checkpointEvery =
        std::chrono::nanoseconds(given.integer("checkpoint_every", engine.checkpointEvery.count()));
    given.rejectUnread();
    *out = options.release();
  });
}

nostos_error* nostos_options_set_state(nostos_options* options, const void* bytes, size_t size) {
  return guarded([&] {
    if (!options->engine.stateDirectory.empty()) throw UsageError("state is kept in a directory or as bytes, not both");
    options->state = std::string_view(static_cast<const char*>(bytes), size);
  });
}

nostos_error* nostos_options_add_function(nostos_options* options, const char* name, const int* parameter_types,
                                          size_t parameters, int result_type, nostos_function function, void* data) {
  return guarded([&] {
    detail::TypedKernel kernel{
        typeOf(result_type), {}, std::bind_front(runHostFunction, std::string(name), function, data)};
    for (const int code : std::span(parameter_types, parameters)) kernel.parameters.push_back(typeOf(code));
    options->engine.catalogue.add(detail::functionFor(name, "The host's own.", std::move(kernel)));
  });
}

void nostos_options_read_parquet(nostos_options* options, nostos_parquet_reader reader, void* data) {
  options->parquetReader = reader;
  options->parquetData = data;
}

void nostos_options_on_message(nostos_options* options, void (*listener)(void* data, const char* text), void* data) {
  options->engine.onNotice = options->engine.onMessage = [=](const std::string& text) { listener(data, text.c_str()); };
}

void nostos_options_free(nostos_options* options) { delete options; }

nostos_error* nostos_call_return_values(nostos_call* call, const nostos_value* values, size_t count) {
  return guarded([&] { call->results = columnOf({values, count}, 1, call->results.type, kMillisecond, call->title); });
}

nostos_error* nostos_call_return_arrow(nostos_call* call, const ArrowSchema* schema, const ArrowArray* array) {
  return guarded([&] {
    const ArrowColumn column{.names = {call->title},
                             .format = (schema->dictionary != nullptr ? schema->dictionary : schema)->format,
                             .indexFormat = schema->dictionary != nullptr ? schema->format : ""};
    call->results = column.read(*array, 0, array->length, call->results.type, kMillisecond);
  });
}
