// Edges and the merge.
#include "bench/in_memory.h"
#include "runtime/edge.h"
#include "runtime/merge.h"

namespace nostos::bench {
namespace {

void edge(benchmark::State& state) {
  Edge queue;
  const auto message = std::make_shared<const Message>();
  while (state.KeepRunning()) {
    queue.push(message);
    benchmark::DoNotOptimize(queue.pop());
  }
}

/// Two inputs that take turns every `runRows` rows.
void merge(benchmark::State& state, std::size_t runRows) {
  constexpr std::size_t kRows = 512 * kChunkRows;
  std::vector<Table> ports;
  for (const std::size_t port : {0, 1}) {
    ports.push_back(makeTable(kRows, {Type::Timestamp}, [&](std::size_t row, std::size_t /*column*/) {
      return row + (row / runRows + port) * runRows;
    }));
  }
  throughput(state, 2 * kRows, [&] {
    return timed([&] {
      Merge merged({false, false});
      double runs = 0;
      for (std::size_t step = 0; step < 2 * ports[0].size(); ++step) {
        const std::vector<ColumnPtr>& columns = ports[step % 2][step / 2];
        merged.add(step % 2, {columns, columns[0], nullptr}, {}, columns[0]->words.back());
        for (Input input; merged.next(input);) runs += static_cast<double>(input.runs.size());
      }
      return runs;
    });
  });
}

/// The cost of a message through eight operators that do next to nothing.
void chain(benchmark::State& state, std::size_t batchRows) {
  const std::size_t rows = 100'000 * batchRows / (batchRows > 1 ? 100 : 1);
  const Table readings = makeReadings(rows, 100);
  std::string plan = "r";
  for (int i = 0; i < 8; ++i) plan.insert(0, "TIMESHIFT({shift=1}, ") += ")";
  throughput(state, rows, [&] {
    Engine engine({.threads = 2, .batchRows = batchRows});
    engine.add({.plan = kReadings + "x = " + plan, .onRows = [](const Rows& /*rows*/) {}});
    const NamedInput input = engine.input("r");
    return timed([&] {
      for (const std::vector<ColumnPtr>& chunk : readings) input.pushColumns(chunk);
      engine.drain();
      return 0;
    });
  });
}

}  // namespace

void addRuntimeSuite() {
  benchmark::RegisterBenchmark("Runtime/Edge", edge);
  for (const std::size_t rows : {1, 1000}) {
    add("Runtime/Merge/run_rows:" + std::to_string(rows), 3, [rows](benchmark::State& state) { merge(state, rows); });
    add("Runtime/Chain/batch_rows:" + std::to_string(rows), 3, [rows](benchmark::State& state) { chain(state, rows); });
  }
}

}  // namespace nostos::bench
