#include "bench/estimate/trial.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "bench/measure.h"
#include "nostos/nostos.h"
#include "plans/engine/push_source.h"

namespace nostos::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// So that a shipped plan runs unchanged on pushed rows.
Catalogue withSourcesAsInputs() {
  const Catalogue builtin = Catalogue::builtin();
  Catalogue catalogue;
  for (const auto& entry : builtin.functions()) catalogue.add(*entry.second);
  for (const auto& entry : builtin.aggregates()) catalogue.add(*entry.second);
  for (const auto& entry : builtin.operators()) {
    OperatorSpec spec = *entry.second;
    if (spec.maxInputs == 0) {
      spec.bind = [input = *withInput({}).operators().at("input")](Call call) {
        std::erase_if(call.arguments, [&](const Argument& argument) {
          return std::ranges::count(input.parameters, argument.name, &ParameterSpec::name) == 0;
        });
        return input.bind(call);
      };
    }
    catalogue.add(std::move(spec));
  }
  return catalogue;
}

std::vector<NodeStatistics> runOnFiles(Query query, std::function<void(const Rows&)> onRows) {
  Engine engine({.acceptsLaterQueries = false});
  query.onRows = std::move(onRows);
  engine.add(std::move(query));
  engine.wait();
  return engine.statistics();
}

double secondsBetween(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

}  // namespace

Trial::Trial(Case given)
    : case_(std::move(given)), pushed_{.acceptsLaterQueries = false, .catalogue = withSourcesAsInputs()} {
  for (const std::string& source : case_.sources) {
    Query query = case_.query;
    query.outputs = {source};
    std::vector<Event> events;
    runOnFiles(query, [&](const Rows& rows) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        Event& event = events.emplace_back(Event{rows.start(row), source});
        for (std::size_t i = 0; i < rows.schema().size(); ++i) event.values.push_back(rows.column(i).value(row));
      }
    });
    const bool isTable = events[0].time == kBeginning;
    if (!isTable)
      rates_[source] =
          static_cast<double>(events.size() - 1) * kSecond / static_cast<double>(events.back().time - events[0].time);
    std::ranges::move(events, std::back_inserter(isTable ? tableRows_ : events_));
  }
  std::ranges::stable_sort(events_, {}, &Event::time);
}

EstimateSettings Trial::settings() const {
  return {.rates = rates_, .profile = runOnFiles(case_.query, [](const Rows& /*rows*/) {}), .speed = case_.speed};
}

std::unique_ptr<Engine> Trial::start(std::function<void(const Rows&)> onRows) const {
  auto engine = std::make_unique<Engine>(pushed_);
  Query query = case_.query;
  query.onRows = std::move(onRows);
  engine->add(std::move(query));
  for (const Event& row : tableRows_) engine->input(row.source).push(row.values);
  for (const std::string& source : case_.sources) {
    if (!rates_.contains(source)) engine->input(source).end();
  }
  engine->flush();
  return engine;
}

std::vector<Time> Trial::resultsOf(const Events& events) const {
  std::vector<Time> starts;
  const std::unique_ptr<Engine> engine = start([&](const Rows& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) starts.push_back(rows.start(row));
  });
  for (const Event* event : events) engine->input(event->source).push(event->values);
  for (const auto& entry : rates_) engine->input(entry.first).heartbeat({events_.back().time + kDay});
  engine->drain();
  return starts;
}

Trial::Events Trial::firstEvents(std::size_t count) const {
  Events events;
  for (std::size_t i = 0; i < count; ++i) events.push_back(&events_[i]);
  return events;
}

/// Drops ever smaller stretches for as long as there is still a result.
std::size_t Trial::fewestAmong(Events events) const {
  for (std::size_t stretch = std::bit_floor(events.size()); stretch > 0; stretch /= 2) {
    for (std::size_t from = 0; from < events.size();) {
      Events fewer = events;
      fewer.erase(fewer.begin() + from, fewer.begin() + std::min(from + stretch, fewer.size()));
      if (resultsOf(fewer).empty()) {
        from += stretch;
      } else {
        events = std::move(fewer);
      }
    }
  }
  return events.size();
}

Metrics Trial::runInRealTime(std::size_t needed, std::size_t setSize) const {
  Clock::time_point outputBegins;
  Clock::time_point outputEnds;
  std::atomic<std::size_t> delivered = 0;
  const std::unique_ptr<Engine> engine = start([&](const Rows& rows) {
    const Clock::time_point now = Clock::now();
    if (delivered == 0) outputBegins = now;
    if (delivered < setSize) outputEnds = now;
    delivered += rows.size();
  });
  std::map<std::string, NamedInput> inputs;
  for (const auto& entry : rates_) inputs.emplace(entry.first, engine->input(entry.first));
  const Clock::time_point inputBegins = Clock::now();
  Clock::time_point inputEnds;
  for (std::size_t i = 0; i < events_.size() && (delivered < setSize || i < needed); ++i) {
    const double due = static_cast<double>(events_[i].time - events_[0].time) / case_.speed;
    std::this_thread::sleep_until(inputBegins + std::chrono::nanoseconds(static_cast<Duration>(due)));
    if (i + 1 == needed) inputEnds = Clock::now();
    inputs.at(events_[i].source).push(events_[i].values);
  }
  engine->drain();
  return {secondsBetween(inputEnds, outputBegins), secondsBetween(inputBegins, outputBegins),
          secondsBetween(inputBegins, outputEnds)};
}

Metrics Trial::measure(int runs) const {
  const std::vector<Time> all = resultsOf(firstEvents(events_.size()));
  const auto isGap = [&](Time earlier, Time later) { return later - earlier > case_.setGap; };
  const std::size_t setSize =
      std::min<std::size_t>(std::ranges::adjacent_find(all, isGap) - all.begin() + 1, all.size());
  // The input of the first result ends with the shortest beginning of the events that gives a result of that start.
  std::size_t needed = events_.size();
  for (std::size_t tooFew = 0; needed - tooFew > 1;) {
    const std::size_t count = (tooFew + needed) / 2;
    const std::vector<Time> starts = resultsOf(firstEvents(count));
    const auto first = std::ranges::find(starts, all.at(0));
    (first != starts.end() && (first == starts.begin() || !case_.alarmsWhenCutShort) ? needed : tooFew) = count;
  }
  std::array<std::vector<double>, 3> latencies;
  for (int run = 0; run < runs; ++run) {
    const Metrics once = runInRealTime(needed, setSize);
    for (std::size_t i = 0; i < latencies.size(); ++i) latencies[i].push_back(once[i]);
  }
  return {quantile(latencies[0], 0.5), quantile(latencies[1], 0.5), quantile(latencies[2], 0.5),
          static_cast<double>(fewestAmong(firstEvents(needed)))};
}

}  // namespace nostos::bench
