#include "runtime/scheduler.h"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "nostos/clock.h"
#include "runtime/machine.h"
#include "runtime/parallel.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace nostos {
namespace {

/// Elsewhere a parallel loop would run in the host's arena.
thread_local bool inOwnArena = false;
thread_local ForkedTime forkedTime;

// The packaged oneTBB is not instrumented, so ThreadSanitizer must be told of the hand-over of a task.
#ifdef __SANITIZE_THREAD__
void handOver(Task* task) { __tsan_release(task); }
void takeOver(Task* task) { __tsan_acquire(task); }
#else
void handOver(Task* /*task*/) {}
void takeOver(Task* /*task*/) {}
#endif

}  // namespace

/// Unlimited, because a serial node can reorder, and our nodes already keep themselves to one thread.
struct Scheduler::FlowNode : tbb::flow::function_node<std::shared_ptr<Task>> {
  explicit FlowNode(tbb::flow::graph& graph)
      : function_node(graph, tbb::flow::unlimited, [](const std::shared_ptr<Task>& task) {
          takeOver(task.get());
          const bool outer = std::exchange(inOwnArena, true);
          task->run();
          inOwnArena = outer;
          return tbb::flow::continue_msg();
        }) {}
};

struct Scheduler::State {
  // Asking for more threads than the process allows would make oneTBB print a warning.
  explicit State(std::size_t threads)
      : arena(static_cast<int>(
                  std::min(threads, tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism))),
              1) {}

  tbb::task_arena arena;
  /// Isolated, so that cancelling a host's task group does not cancel ours.
  tbb::task_group_context context{tbb::task_group_context::isolated};
  std::unique_ptr<tbb::flow::graph> graph;
  std::mutex mutex;
  std::deque<FlowNode> flowNodes;
  std::vector<FlowNode*> idle;
  /// With one core oneTBB has no workers, so one compute thread is our own.
  std::thread thread;
};

Scheduler::Scheduler(std::size_t threads) : state_(std::make_unique<State>(threads)) {
  state_->arena.execute([&] { state_->graph = std::make_unique<tbb::flow::graph>(state_->context); });
  state_->graph->reserve_wait();
  state_->thread = std::thread([graph = state_->graph.get()] { graph->wait_for_all(); });
}

Scheduler::~Scheduler() {
  state_->graph->release_wait();
  state_->thread.join();
}

Scheduler::FlowNode* Scheduler::takeFlowNode() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->idle.empty()) return &state_->flowNodes.emplace_back(*state_->graph);
  FlowNode* flowNode = state_->idle.back();
  state_->idle.pop_back();
  return flowNode;
}

void Scheduler::giveBack(FlowNode* flowNode) {
  const std::scoped_lock lock(state_->mutex);
  state_->idle.push_back(flowNode);
}

void Scheduler::spawn(FlowNode& flowNode, const std::shared_ptr<Task>& task) {
  handOver(task.get());
  flowNode.try_put(task);
}

std::size_t parallelism() { return inOwnArena ? tbb::this_task_arena::max_concurrency() : 1; }

void inParallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1 || parallelism() == 1) {
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  // The order of its updates also makes the fork and the join visible to ThreadSanitizer.
  std::atomic<std::int64_t> worked = 0;
  const std::int64_t forked = steadyNow();
  worked.fetch_add(0, std::memory_order_release);
  // Isolated, so that this thread does not take up another node while it waits, with this one half done.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
      worked.fetch_sub(steadyNow() - forked, std::memory_order_acq_rel);
      work(index);
      worked.fetch_add(steadyNow() - forked, std::memory_order_acq_rel);
    });
  });
  forkedTime.worked += worked.load(std::memory_order_acquire);
  forkedTime.waited += steadyNow() - forked;
}

ForkedTime takeForkedTime() { return std::exchange(forkedTime, {}); }

std::size_t availableCores() {
  const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  return std::min(cores, groupLimits().cores.value_or(cores));
}

std::shared_ptr<void> allowThreads(std::size_t threads) {
  return std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

}  // namespace nostos
