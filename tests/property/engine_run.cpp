#include "tests/property/engine_run.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "nostos/engine.h"

namespace nostos::naive {
namespace {

class EngineRun {
 public:
  EngineRun(const RandomPlan& plan, const RunSettings& settings)
      : plan_(plan), settings_(settings), dice_(settings.seed) {
    if (settings.restarts) stateDirectory_ = fmt::format("{}nostos-property-{}", ::testing::TempDir(), getpid());
    for (const std::size_t output : settings.outputs) {
      results_[output];
      findSources(output);
    }
  }
  ~EngineRun() {
    engine_.reset();
    if (settings_.restarts) std::filesystem::remove_all(stateDirectory_);
  }

  std::map<std::size_t, Rows> run() {
    startEngine();
    std::vector<std::pair<const Statement*, std::size_t>> unsent;
    unsent.reserve(sources_.size());
    for (const std::size_t source : sources_) unsent.emplace_back(&plan_.statements()[source], 0);
    const std::size_t restartAfter = settings_.restarts ? dice_.below(12) : ~std::size_t{0};
    for (std::size_t pushes = 0; !unsent.empty(); ++pushes) {
      if (pushes == restartAfter) startEngine();
      const auto turn = unsent.begin() + dice_.below(unsent.size());
      if (!push(*turn->first, turn->second)) unsent.erase(turn);
      if (settings_.lockstep) engine_->flush();
    }
    settings_.staysOpen ? engine_->flush() : engine_->drain();
    return results_;
  }

 private:
  void findSources(std::size_t index) {
    const Statement& statement = plan_.statements()[index];
    if (statement.call.empty()) sources_.insert(index);
    for (const std::size_t input : statement.inputs) findSources(input);
  }

  void startEngine() {
    static const Catalogue catalogue = Catalogue::builtin();
    if (engine_) engine_->stop();
    engine_.reset();
    engine_ = std::make_unique<Engine>(EngineOptions{.threads = settings_.threads,
                                                     .batchRows = settings_.batchRows,
                                                     .optimize = settings_.optimize,
                                                     .acceptsLaterQueries = !settings_.optimize,
                                                     .stateDirectory = stateDirectory_,
                                                     .catalogue = catalogue});
    Query query{.plan = plan_.script(),
                .onRows = [this](const nostos::Rows& rows) { collect(rows); },
                .intervals = settings_.intervals};
    for (const std::size_t output : settings_.outputs) query.outputs.push_back(plan_.statements()[output].name);
    engine_->add(std::move(query));
    engine_->start();
  }

  void collect(const nostos::Rows& rows) {
    Rows& collected = results_.at(std::stoul(rows.stream().substr(1)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Row& copy = collected.emplace_back(Row{{}, rows.start(row), rows.hasEnds() ? rows.end(row) : kInfinity});
      for (std::size_t column = 0; column < rows.schema().size(); ++column)
        copy.values.push_back(rows.column(column).value(row));
    }
  }

  /// Returns false once the source has nothing more to send.
  bool push(const Statement& source, std::size_t& sent) {
    const NamedInput input = engine_->input(source.name);
    if (sent == source.rows.size()) {
      if (settings_.staysOpen && !source.isTable) {
        input.heartbeat({kDay});
      } else if (!settings_.restarts) {
        input.end();
      }
      return false;
    }
    if (settings_.extraHeartbeats && !source.isTable && dice_.oneIn(2)) {
      input.heartbeat({source.rows[sent].start - dice_.oneOf<Duration>({0, 0, 1, kMillisecond, 5 * kMillisecond})});
      return true;
    }
    const std::size_t end = std::min(source.rows.size(), sent + 1 + dice_.below(settings_.pushRows));
    std::vector<ColumnPtr> columns;
    for (std::size_t index = 0; index < source.schema.size(); ++index) {
      Column column(source.schema[index].type);
      for (std::size_t row = sent; row < end; ++row) column.appendValue(source.rows[row].values[index]);
      columns.push_back(share(std::move(column)));
    }
    EXPECT_EQ(input.pushColumns(std::move(columns)), Pushed::Accepted);
    sent = end;
    return true;
  }

  const RandomPlan& plan_;
  const RunSettings& settings_;
  Dice dice_;
  std::string stateDirectory_;
  std::set<std::size_t> sources_;
  std::map<std::size_t, Rows> results_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace

std::string RunSettings::text() const {
  return fmt::format(
      "outputs={} threads={} batchRows={} optimize={} intervals={} pushRows={} extraHeartbeats={} lockstep={} "
      "restarts={} staysOpen={}",
      fmt::join(outputs, ","), threads, batchRows, optimize, intervals, pushRows, extraHeartbeats, lockstep, restarts,
      staysOpen);
}

std::map<std::size_t, Rows> runOnEngine(const RandomPlan& plan, const RunSettings& settings) {
  return EngineRun(plan, settings).run();
}

}  // namespace nostos::naive
