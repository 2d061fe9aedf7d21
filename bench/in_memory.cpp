#include "bench/in_memory.h"

#include <random>

namespace nostos::bench {

Table makeTable(std::size_t rows, const std::vector<Type>& types,
                const std::function<std::int64_t(std::size_t, std::size_t)>& word) {
  Table table;
  for (std::size_t begin = 0; begin < rows; begin += kChunkRows) {
    std::vector<ColumnPtr>& chunk = table.emplace_back();
    const std::size_t end = std::min(rows, begin + kChunkRows);
    for (std::size_t index = 0; index < types.size(); ++index) {
      Column column(types[index]);
      column.words.reserve(end - begin);
      for (std::size_t row = begin; row < end; ++row) column.appendInteger(word(row, index));
      chunk.push_back(share(std::move(column)));
    }
  }
  return table;
}

Table makeReadings(std::size_t rows, std::size_t keys) {
  std::mt19937_64 random(1);
  return makeTable(rows, {Type::Timestamp, Type::Long, Type::Double},
                   [&](std::size_t row, std::size_t column) -> std::int64_t {
                     if (column == 0) return static_cast<Time>(row) * kMicrosecond;
                     if (column == 1) return static_cast<std::int64_t>(random() % keys);
                     return std::bit_cast<std::int64_t>(std::uniform_real_distribution<double>()(random));
                   });
}

Timing runInMemory(const std::vector<std::string>& queries,
                   const std::vector<std::pair<std::string, const Table*>>& inputs, std::size_t threads,
                   const std::function<double(const Rows&)>& digest) {
  double answer = 0;
  Engine engine({.threads = threads, .acceptsLaterQueries = false});
  for (const std::string& plan : queries) {
    engine.add({.plan = plan, .onRows = [&](const Rows& rows) {
                  answer += digest ? digest(rows) : static_cast<double>(rows.size());
                }});
  }
  engine.start();
  return timed([&] {
    for (const auto& [name, table] : inputs) {
      const NamedInput input = engine.input(name);
      for (const std::vector<ColumnPtr>& chunk : *table) input.pushColumns(chunk);
      input.end();
    }
    engine.drain();
    return answer;
  });
}

}  // namespace nostos::bench
