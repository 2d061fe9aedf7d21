#include "runtime/graph.h"

#include <gmock/gmock.h>

#include <array>
#include <future>
#include <random>
#include <thread>

#include "nostos/error.h"
#include "runtime/staged_operator.h"
#include "tests/runtime/test_batches.h"

namespace nostos {
namespace {

constexpr Time kChunkRows = 1000;

/// Counts upwards. The test submits the chunks.
struct CountingSource final : Source {
  struct Numbers final : Chunk {
    explicit Numbers(CountingSource& owner) : source(owner) {}
    void emit(Output& output) override {
      std::vector<Time> starts(kChunkRows);
      for (Time& start : starts) start = source.next++;
      output.emit(batchOf(starts));
    }
    CountingSource& source;
  };

  void read(Feed& /*feed*/) override {}
  SourceCounts counts() const override { return {}; }
  void finish(Output& /*output*/) override {}
  Time heartbeat() const override { return next; }
  Time latest() const override { return next - 1; }
  void persist(Archive& archive) override { archive(next); }

  Time next = 0;
};

/// Passes no rows, and lags behind its input like a long window.
struct Lagging final : Operator {
  void process(const Input& /*input*/, Output& /*output*/) override {}
  Time heartbeat(Time input) const override { return shifted(input, -200 * kChunkRows); }
};

struct Failing final : Operator {
  void process(const Input& input, Output& /*output*/) override {
    if (!input.batch().empty()) throw DataError("broken");
  }
};

/// Passes its rows on in rounds. Each of its partitions counts the rows, and pauses in every third round.
struct Staged final : StagedOperator {
  struct Passing final : Round {
    Passing(Staged& owner, const Input& input) : whole(owner), rows(input.batch()) {}
    void place(const Input& input) override { heartbeat = input.heartbeat; }
    void divide() override { count = static_cast<Time>(rows.size()); }
    bool run(std::size_t partition) override {
      if (whole.seen[partition] >= whole.failsAt) throw DataError("broken");
      if (count > 0 && rows.start(0) != whole.seen[partition]) throw Error("a round came out of turn");
      whole.seen[partition] += count;
      return partition != 0 || whole.seen[partition] / kChunkRows % 3 != 0;
    }
    Time emit(Output& output) override {
      output.emit(rows);
      return heartbeat;
    }
    Staged& whole;
    Batch rows;
    Time heartbeat = kBeginning;
    Time count = 0;
  };

  void process(const Input& /*input*/, Output& /*output*/) override {}
  bool isWorthRound(const Input& /*input*/, const Output& /*output*/) override { return true; }
  std::unique_ptr<Round> begin(const Input& input, Output& /*output*/) override {
    return std::make_unique<Passing>(*this, input);
  }
  std::size_t partitions() const override { return seen.size(); }

  std::array<Time, 5> seen{};
  Time failsAt = kInfinity;
};

struct RecordingSink final : Sink {
  void write(const Input& input) override {
    for (const RowRun& run : input.runs) {
      for (std::size_t row = run.begin; row < run.end; ++row) starts.push_back(input.batch(run.port).start(row));
    }
  }
  bool tryFlush() override { return !stalled; }
  void flush() override { stalled.wait(true); }
  void interrupt() override {
    stalled = false;
    stalled.notify_all();
  }

  std::vector<Time> starts;
  std::atomic<bool> stalled = false;
};

class GraphTest : public testing::Test {
 protected:
  NodeId addSource() {
    specs_.push_back({{.id = specs_.size(), .name = "source" + std::to_string(specs_.size())},
                      nullptr,
                      std::make_unique<CountingSource>()});
    sources_[specs_.size() - 1] = static_cast<CountingSource*>(specs_.back().source.get());
    return specs_.size() - 1;
  }
  NodeId addOperator(std::unique_ptr<Operator> op, NodeId input) {
    specs_.push_back({{.id = specs_.size(), .inputs = {{input}}}, std::move(op)});
    return specs_.size() - 1;
  }
  RecordingSink& start(std::vector<NodeInput> inputs, GraphSettings settings = {.threads = 2}) {
    specs_.push_back({{.id = specs_.size(), .inputs = std::move(inputs), .outputs = 0},
                      nullptr,
                      nullptr,
                      std::make_unique<RecordingSink>()});
    auto& sink = static_cast<RecordingSink&>(*specs_.back().sink);
    graph_.emplace(std::move(settings));
    graph_->change({std::exchange(specs_, {})});
    graph_->startSources();
    return sink;
  }
  Feed::Result submit(NodeId source, Feed::Wait wait) {
    return graph_->feed(source)->submit(std::make_unique<CountingSource::Numbers>(*sources_[source]), wait);
  }
  void submitAll(NodeId source, int chunks) {
    for (int i = 0; i < chunks; ++i) submit(source, Feed::Wait::ForTurn);
    graph_->feed(source)->end();
  }
  void finish() {
    ASSERT_TRUE(graph_->awaitEnd(kInfinity));
    graph_->finish();
  }

  std::vector<NodeSpec> specs_;
  std::map<NodeId, CountingSource*> sources_;
  std::optional<Graph> graph_;
};

TEST_F(GraphTest, KeepsOrderUnderADisturbedSchedule) {
  const NodeId left = addSource();
  const NodeId right = addSource();
  const auto disturb = [] {
    thread_local std::minstd_rand random(1);
    if (random() % 4 == 0) std::this_thread::yield();
  };
  const RecordingSink& sink = start({{left}, {right}}, {.threads = 4, .batchRows = 300, .beforeRun = disturb});
  const std::jthread other([&] { submitAll(right, 50); });
  submitAll(left, 50);
  finish();
  EXPECT_EQ(std::ssize(sink.starts), 100 * kChunkRows);
  EXPECT_TRUE(std::ranges::is_sorted(sink.starts));
}

TEST_F(GraphTest, OneSourceOnAFastAndASlowPathNeverPauses) {
  const NodeId source = addSource();
  const NodeId slow = addOperator(std::make_unique<Lagging>(), source);
  const RecordingSink& sink = start({{source}, {slow}});
  submitAll(source, 400);
  finish();
  EXPECT_EQ(std::ssize(sink.starts), 400 * kChunkRows);
}

TEST_F(GraphTest, ASourceFarAheadPausesUntilTheOtherCatchesUp) {
  const NodeId fast = addSource();
  const NodeId silent = addSource();
  const RecordingSink& sink = start({{fast}, {silent}});
  // A host's pushes never pause for being ahead, so they can fill the merge.
  for (int i = 0; i < 200; ++i) submit(fast, Feed::Wait::ForRoom);
  graph_->sync();
  EXPECT_EQ(graph_->statistics().back().waitingFor, "source1");

  std::atomic<bool> otherEnded = false;
  auto paused = std::async(std::launch::async, [&] {
    submit(fast, Feed::Wait::ForTurn);
    return otherEnded.load();
  });
  for (int i = 0; i < 20; ++i) graph_->sync();
  otherEnded = true;
  graph_->feed(silent)->end();
  EXPECT_TRUE(paused.get());
  graph_->feed(fast)->end();
  finish();
  EXPECT_EQ(std::ssize(sink.starts), 201 * kChunkRows);
}

TEST_F(GraphTest, AStalledSinkUsesUpTheCreditAndCannotHangAStop) {
  const NodeId source = addSource();
  RecordingSink& sink = start({{source}}, {.threads = 2, .sinkGrace = kMillisecond});
  sink.stalled = true;
  int accepted = 0;
  while (accepted < 1000 && submit(source, Feed::Wait::Never) == Feed::Result::Accepted) ++accepted;
  EXPECT_LT(accepted, 20);
  graph_->stop();
  graph_->finish();
  EXPECT_EQ(std::ssize(sink.starts), accepted * kChunkRows);
}

TEST_F(GraphTest, AnErrorWakesABlockedSourceAndIsThrownAtTheEnd) {
  const NodeId source = addSource();
  start({{addOperator(std::make_unique<Failing>(), source)}});
  while (submit(source, Feed::Wait::ForTurn) == Feed::Result::Accepted) {
  }
  EXPECT_THROW(graph_->finish(), DataError);
}

TEST_F(GraphTest, RoundsKeepTheirOrderAndABarrierWaitsForThem) {
  const std::shared_ptr<void> allowed = allowThreads(4);
  const NodeId source = addSource();
  const RecordingSink& sink = start({{addOperator(std::make_unique<Staged>(), source)}}, {.threads = 4});
  for (int chunks = 20; chunks <= 200; chunks += 20) {
    for (int i = 0; i < 20; ++i) submit(source, Feed::Wait::ForTurn);
    graph_->sync();
    ASSERT_EQ(std::ssize(sink.starts), chunks * kChunkRows);
  }
  EXPECT_TRUE(std::ranges::is_sorted(sink.starts));
}

TEST_F(GraphTest, TheRoundsBeforeAnErrorAreDelivered) {
  auto staged = std::make_unique<Staged>();
  staged->failsAt = 7 * kChunkRows;
  const NodeId source = addSource();
  const RecordingSink& sink = start({{addOperator(std::move(staged), source)}});
  while (submit(source, Feed::Wait::ForTurn) == Feed::Result::Accepted) {
  }
  EXPECT_THROW(graph_->finish(), DataError);
  EXPECT_EQ(std::ssize(sink.starts), 7 * kChunkRows);
}

TEST(LatencyHistogram, QuantilesAreWithinABucket) {
  LatencyHistogram histogram;
  for (Duration latency = 1; latency <= 10'000; ++latency) histogram.add(latency, 1);
  EXPECT_THAT(histogram.quantile(0.5), testing::AllOf(testing::Ge(5000), testing::Le(5000 * 9 / 8)));
  EXPECT_EQ(histogram.quantile(1), 10'000);
  EXPECT_DOUBLE_EQ(histogram.mean(), 5000.5);
}

}  // namespace
}  // namespace nostos
