#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include "bindings/c/arrow_source.h"
#include "bindings/c/handles.h"
#include "nostos/plan_builder.h"
#include "nostos/text.h"
#include "operators/expressions/tokens.h"

namespace nostos::c {
namespace {

std::shared_ptr<ArrowTable> parquetTable(nostos_parquet_reader reader, void* data, const std::string& pattern) {
  const auto open = [=](const char* const* names) {
    ArrowArrayStream stream{};
    check(reader(data, pattern.c_str(), names, &stream));
    return ArrowScan::of(stream, pattern);
  };
  return std::make_shared<ArrowTable>(open(nullptr).columns, [open](const std::vector<ArrowColumn>& wanted) {
    std::vector<const char*> names;
    for (const ArrowColumn& column : wanted) {
      if (names.empty() || column.names[0] != names.back()) names.push_back(column.names[0].c_str());
    }
    names.push_back(nullptr);
    ArrowScan scan = open(names.data());
    const std::vector<ArrowColumn> given = std::exchange(scan.columns, {});
    for (const ArrowColumn& column : wanted) scan.columns.push_back(arrowColumnNamed(given, column.name()));
    return scan;
  });
}

void noteColumns(const nostos_query& query, const PreparedQuery& prepared) {
  if (prepared.results.empty()) return;
  const Stream& last = prepared.results.back();
  query.inbox->setNone(noRows(last.name, last.info.schema, query.query.intervals));
}

}  // namespace
}  // namespace nostos::c

using namespace nostos;     // NOLINT(google-build-using-namespace)
using namespace nostos::c;  // NOLINT(google-build-using-namespace)

nostos_engine::nostos_engine(const nostos_options& options) {
  EngineOptions settings = options.engine;
  settings.catalogue.add(arrowSourceSpec(kArrowTableKind, "table", [this](const Literal& name) {
    const std::scoped_lock lock(mutex);
    if (!tables.contains(lowerCase(name.asString()))) name.fail("the host has given no such table");
    return tables.at(lowerCase(name.asString()));
  }));
  if (options.parquetReader != nullptr) {
    const auto find = [this, reader = options.parquetReader, data = options.parquetData](const Literal& pattern) {
      const std::scoped_lock lock(mutex);
      std::shared_ptr<ArrowTable>& table = files[pattern.asString()];
      if (!table) table = parquetTable(reader, data, pattern.asString());
      return table;
    };
    settings.catalogue.add(arrowSourceSpec("PARQUET", "filename", find));
  }
  if (options.state) {
    stateFolder = std::make_unique<StateFolder>(*options.state);
    settings.stateDirectory = stateFolder->path();
    settings.checkpointEvery = std::chrono::days(365);
  }
  engine.emplace(std::move(settings));
}

void nostos_engine::plan(const nostos_query& query, const std::function<void(Query)>& use) {
  const absl::Cleanup forgetFiles = [&] {
    const std::scoped_lock lock(mutex);
    files.clear();
  };
  Query delivering = query.delivering();
  delivering.policy.onPlan = [&](const PreparedQuery& prepared) {
    if (query.needsOneResult && prepared.results.size() > 1)
      throw PlanError(prepared.results[1].node->place,
                      "this is a second result, and only one is wanted; make the other a VIEW");
    arrowInputsOf(prepared);
    noteColumns(query, prepared);
  };
  use(std::move(delivering));
}

nostos_error* nostos_engine_new(const nostos_options* options, nostos_engine** out) {
  return guarded(
      [&] { *out = options != nullptr ? new nostos_engine(*options) : new nostos_engine(nostos_options{}); });
}

void nostos_engine_free(nostos_engine* engine) { delete engine; }

nostos_error* nostos_engine_add_table(nostos_engine* engine, const char* name, ArrowArrayStream* stream,
                                      const char* const* settings) {
  return guarded([&] {
    ArrowScan scan = ArrowScan::of(*stream, name);
    if (*name == '\0' || !std::ranges::all_of(std::string_view(name), isWordCharacter))
      throw UsageError("a table's name has only letters, digits and underscores");
    GivenSettings given(settings);
    std::string call = fmt::format("{0} ::= ARROW({{table='{0}'", name);
    for (const auto& [setting, parameter] : {std::pair("time", "time"), std::pair("unit", "baseTimeUnit")}) {
      if (const auto value = given.find(setting)) call += fmt::format(", {}={}", parameter, Setting(*value).pql());
    }
    given.rejectUnread();
    const std::shared_ptr<ArrowTable> table = ArrowTable::inMemory(std::move(scan));
    std::unique_lock lock(engine->mutex);
    if (!engine->tables.emplace(lowerCase(name), table).second)
      throw UsageError(fmt::format("there is already a table '{}'", name));
    lock.unlock();
    absl::Cleanup forget = [&] {
      lock.lock();
      engine->tables.erase(lowerCase(name));
    };
    engine->engine->add({.name = fmt::format("table {}", name), .plan = call + "})", .path = "<table>"});
    std::move(forget).Cancel();
  });
}

nostos_error* nostos_engine_add(nostos_engine* engine, nostos_query* query) {
  return guarded([&] { engine->plan(*query, [&](Query text) { engine->engine->add(std::move(text)); }); });
}

nostos_error* nostos_engine_replace(nostos_engine* engine, nostos_query* query) {
  return guarded([&] { engine->plan(*query, [&](Query text) { engine->engine->replace(std::move(text)); }); });
}

nostos_error* nostos_engine_remove(nostos_engine* engine, const char* name) {
  return guarded([&] { engine->engine->remove(name); });
}

nostos_error* nostos_engine_await(nostos_engine* engine, int64_t patience, int* ended) {
  return guarded([&] {
    engine->engine->start();
    *ended = engine->engine->awaitEnd(std::chrono::nanoseconds(patience)) ? 1 : 0;
  });
}

nostos_error* nostos_engine_flush(nostos_engine* engine) {
  return guarded([&] { engine->engine->flush(); });
}

nostos_error* nostos_engine_drain(nostos_engine* engine) {
  return guarded([&] { engine->engine->drain(); });
}

nostos_error* nostos_engine_stop(nostos_engine* engine) {
  return guarded([&] { engine->engine->stop(); });
}

nostos_error* nostos_engine_interrupt(nostos_engine* engine, int discard) {
  return guarded([&] {
    engine->engine->requestStop();
    if (discard == 0) return;
    for (const QueryStatus& query : engine->engine->queries())
      engine->engine->abandon(query.name, "the engine was interrupted, and its work discarded");
  });
}

nostos_error* nostos_engine_checkpoint(nostos_engine* engine) {
  return guarded([&] { engine->engine->checkpoint(); });
}

nostos_error* nostos_engine_save(nostos_engine* engine, void** bytes, size_t* size) {
  return guarded([&] {
    if (!engine->stateFolder) throw UsageError("only an engine that was given a state, even an empty one, can save it");
    engine->engine->checkpoint();
    // A failed engine takes no checkpoint, and the one before must not pass for it.
    engine->engine->flush();
    const std::string state = engine->stateFolder->newestCheckpoint();
    *bytes = copyForCaller(state);
    *size = state.size();
  });
}
