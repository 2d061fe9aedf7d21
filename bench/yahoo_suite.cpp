// The Yahoo streaming benchmark from memory: keep the views, find each ad's campaign, and count per campaign and ten
// seconds. Ids and event types are integers. 100 campaigns have ten ads each, and 100,000 events come each second.
#include <absl/container/flat_hash_map.h>
#include <fmt/os.h>

#include <cstdlib>
#include <random>

#include "bench/in_memory.h"

namespace nostos::bench {
namespace {

constexpr std::size_t kEvents = 20'000'000;
constexpr std::size_t kAds = 1000;
constexpr Duration kWindow = 10 * kSecond;

const std::string kPlan = R"(
    events = INPUT({schema=[['ts', 'StartTimestamp'], ['ad_id', 'Long'], ['event_type', 'Long']]})
    ads    = INPUT({schema=[['id', 'Long'], ['campaign', 'Long']]})
    views  = JOIN({predicate='ad_id = id'}, SELECT({predicate='event_type = 0'}, events), ads)
    counts = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['campaign']},
                       TIMEWINDOW({size=[10, 'SECONDS'], slide=[10, 'SECONDS']}, views)))";

struct Data {
  Data() {
    std::mt19937_64 random(1);
    std::vector<std::int64_t> ids(kAds);
    for (std::int64_t& id : ids) id = static_cast<std::int64_t>(random() >> 2U);
    ads = makeTable(kAds, {Type::Long, Type::Long}, [&](std::size_t row, std::size_t column) {
      return column == 0 ? ids[row] : static_cast<std::int64_t>(row / 10);
    });
    events = makeTable(kEvents, {Type::Timestamp, Type::Long, Type::Long},
                       [&](std::size_t row, std::size_t column) -> std::int64_t {
                         return column == 0   ? static_cast<Time>(row / 100) * kMillisecond
                                : column == 1 ? ids[random() % kAds]
                                              : static_cast<std::int64_t>(random() % 3);
                       });
  }

  Table ads;
  Table events;
};

double digestOf(std::int64_t window, std::int64_t campaign, std::int64_t count) {
  return static_cast<double>((window + 1) * (campaign + 1) * count);
}

Timing ours(const Data& data, std::size_t threads) {
  return runInMemory({kPlan}, {{"ads", &data.ads}, {"events", &data.events}}, threads, [](const Rows& rows) {
    double sum = 0;
    for (std::size_t row = 0; row < rows.size(); ++row)
      sum += digestOf(rows.start(row) / kWindow, rows.column(0).integer(row), rows.column(1).integer(row));
    return sum;
  });
}

double handWritten(const Data& data) {
  absl::flat_hash_map<std::int64_t, std::int64_t> campaigns;
  for (std::size_t row = 0; row < kAds; ++row) campaigns[data.ads[0][0]->integer(row)] = data.ads[0][1]->integer(row);
  absl::flat_hash_map<std::int64_t, std::int64_t> counts;
  double sum = 0;
  Time windowEnd = kWindow;
  const auto report = [&] {
    for (const auto& [campaign, count] : counts) sum += digestOf(windowEnd / kWindow - 1, campaign, count);
    counts.clear();
  };
  for (const std::vector<ColumnPtr>& chunk : data.events) {
    const std::int64_t* times = chunk[0]->words.data();
    const std::int64_t* ads = chunk[1]->words.data();
    const std::int64_t* types = chunk[2]->words.data();
    for (std::size_t row = 0, rows = chunk[0]->size(); row < rows; ++row) {
      if (types[row] != 0) continue;
      for (; times[row] >= windowEnd; windowEnd += kWindow) report();
      if (const auto found = campaigns.find(ads[row]); found != campaigns.end()) ++counts[found->second];
    }
  }
  report();
  return sum;
}

void writeCsv(const std::string& path, const char* header, const Table& table) {
  fmt::ostream file = fmt::output_file(path);
  file.print("{}\n", header);
  for (const std::vector<ColumnPtr>& chunk : table) {
    for (std::size_t row = 0; row < chunk[0]->size(); ++row) {
      for (const ColumnPtr& column : chunk) {
        file.print("{}{}", column->integer(row) / (column->type == Type::Timestamp ? kMillisecond : 1),
                   column == chunk.back() ? '\n' : ',');
      }
    }
  }
}

}  // namespace

void addYahooSuite() {
  add("Yahoo/OneThreadAgainstLoop", 7, [](benchmark::State& state) {
    const Data data;
    compare(state, [&] { return ours(data, 1); }, [&] { return timed([&] { return handWritten(data); }); });
  });
  add("Yahoo/TwoThreads", 7, [](benchmark::State& state) {
    const Data data;
    throughput(state, kEvents, [&] { return ours(data, 2); });
    state.counters["answer"] = ours(data, 2).answer;
    // The peers read the same rows from here.
    if (const char* folder = std::getenv("NOSTOS_BENCH_EXPORT")) {
      writeCsv(std::string(folder) + "/ads.csv", "id,campaign", data.ads);
      writeCsv(std::string(folder) + "/events.csv", "ts,ad_id,event_type", data.events);
    }
  });
}

}  // namespace nostos::bench
