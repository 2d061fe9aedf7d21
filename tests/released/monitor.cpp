// A small monitoring service. It reads lines from standard input and prints alerts:
//
//     SECONDS HOST LOAD     a reading, such as "1700000000 web1 0.93"
//     watch NAME PREDICATE  adds a rule on the readings, such as "watch busy load > 4"
//     forget NAME           removes it
//
// Two rules are always there: a high mean load over a minute, and a host that has been silent for 30 seconds.
#include <nostos/nostos.h>

#include <iostream>
#include <sstream>

namespace {

using namespace std::chrono_literals;

void printAlerts(const nostos::Rows& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::cout << rows.start(row) / nostos::kSecond << ' ' << rows.stream() << ' ' << rows.column("host").text(row)
              << '\n';
  }
  std::cout.flush();
}

std::string standingRules() {
  const nostos::PlanBuilder plan;
  const nostos::Schema schema{
      {"ts", nostos::Type::Timestamp}, {"host", nostos::Type::String}, {"load", nostos::Type::Double}};
  const nostos::StreamBuilder readings = plan.input("readings", schema, "ts", {{"baseTimeUnit", "SECONDS"}});
  readings.tumblingWindow(1min).aggregate({{"AVG", "load", "mean"}}, {"host"}).select("mean > 2").named("overloaded");
  readings.timeout(30s, {"host"}).named("silent");
  return plan.text();
}

void obey(const std::string& line, nostos::Engine& engine, const nostos::NamedInput& readings) {
  std::istringstream words(line);
  std::string first;
  std::string name;
  if (!(words >> first >> name)) throw nostos::DataError("expected at least two words");
  if (first == "forget") return engine.remove(name);
  if (first == "watch") {
    std::string predicate;
    std::getline(words, predicate);
    const nostos::PlanBuilder plan;
    plan.stream("readings").select(predicate).named(name);
    engine.add({.name = name, .plan = plan.text(), .onRows = printAlerts});
    return;
  }
  std::int64_t seconds = 0;
  double load = 0;
  if (!(std::istringstream(first) >> seconds) || !(words >> load))
    throw nostos::DataError("expected SECONDS HOST LOAD");
  if (readings.push({seconds, name, load}) == nostos::Pushed::Stopped) engine.stop();
}

void serve() {
  nostos::Engine engine;
  engine.add({.plan = standingRules(), .onRows = printAlerts});
  const nostos::NamedInput readings = engine.input("readings");
  std::string line;
  for (std::size_t number = 1; std::getline(std::cin, line); ++number) {
    try {
      obey(line, engine, readings);
    } catch (const nostos::Error& error) {
      std::cerr << "line " << number << ": " << error.what() << '\n';
    }
  }
  engine.drain();
  for (const nostos::NodeStatistics& node : engine.statistics()) {
    if (node.source.late > 0) std::cerr << node.source.late << " late readings were dropped\n";
  }
}

}  // namespace

int main() {
  // Otherwise reading would flush standard output from this thread while a callback writes to it.
  std::cin.tie(nullptr);
  std::cerr.tie(nullptr);
  try {
    serve();
  } catch (const nostos::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
