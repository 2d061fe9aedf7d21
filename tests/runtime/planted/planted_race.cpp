// Two operators that share a counter without a lock, which ThreadSanitizer must report.
#include <thread>

#include "runtime/graph.h"
#include "tests/runtime/test_batches.h"

namespace nostos {
namespace {

int unguarded = 0;
std::atomic<int> inside = 0;

struct Racing final : Operator {
  void process(const Input& input, Output& /*output*/) override {
    if (input.batch().empty()) return;
    // Relaxed, so that meeting here does not order the two writes.
    for (inside.fetch_add(1, std::memory_order_relaxed); inside.load(std::memory_order_relaxed) < 2;)
      std::this_thread::yield();
    ++unguarded;
  }
};

struct OneBatch final : Source {
  struct Rows final : Chunk {
    void emit(Output& output) override { output.emit(batchOf(std::vector<Time>(1000))); }
  };
  void read(Feed& feed) override {
    feed.submit(std::make_unique<Rows>(), Feed::Wait::ForTurn);
    feed.end();
  }
  SourceCounts counts() const override { return {}; }
  void finish(Output& /*output*/) override {}
  Time heartbeat() const override { return 0; }
  Time latest() const override { return 0; }
  void persist(Archive& /*archive*/) override {}
};

}  // namespace
}  // namespace nostos

int main() {
  using namespace nostos;
  const std::shared_ptr<void> threads = allowThreads(3);
  std::vector<NodeSpec> specs;
  specs.push_back({{.id = 0}, nullptr, std::make_unique<OneBatch>()});
  for (const NodeId id : {1, 2}) specs.push_back({{.id = id, .inputs = {{0}}}, std::make_unique<Racing>()});
  Graph graph({.threads = 3});
  graph.change({std::move(specs)});
  graph.startSources();
  graph.awaitEnd(kInfinity);
  graph.finish();
  return unguarded == 0 ? 1 : 0;
}
