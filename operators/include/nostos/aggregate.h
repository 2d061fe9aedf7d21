// Aggregate functions. The window logic writes a program of steps over numbered partial results, and each function
// runs it in one loop, so there is no call per value.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nostos/archive.h"
#include "nostos/column.h"
#include "nostos/large_state.h"

namespace nostos {

struct AggregateStep {
  enum class Kind : std::uint8_t {
    /// Empties `slot`.
    Clear,
    /// Adds the rows [first, second) to `slot`.
    Add,
    /// Adds each of the rows [first, second) to its own slot of `rowSlots`. Only for accumulators that `scatter`.
    Scatter,
    /// Sets `slot` to the merge of slot `first` with the later rows of slot `second`.
    Merge,
    /// The rows that were added to `slot` leave their group. Only for functions that do not merge.
    Expire,
    /// Appends the result of `slot`, which covers all valid rows of the group.
    Emit,
    /// Only for queues. Each of the rows [first, second) joins its own group of `rowSlots`, pushes the oldest out if
    /// that had `slot` rows, and has the group's result appended.
    Slide,
  };
  Kind kind;
  std::uint32_t group;
  std::uint32_t slot;
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

struct AggregateProgram {
  std::span<const AggregateStep> steps;
  /// Every slot and group is below these. One that was not used before is empty.
  std::size_t slots = 0;
  std::size_t groups = 0;
  /// The position in the stream of the batch's row 0. Slots are not always merged in order of their rows.
  std::uint64_t firstPosition = 0;
  const std::uint32_t* rowSlots = nullptr;
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;
  /// `arguments` are null if the program adds no rows. Returns the number of results that overflowed.
  virtual std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments,
                          Column& results) = 0;
  virtual void persist(Archive& archive) = 0;
  virtual bool scatters() const { return false; }
  /// If it can, the same function over a queue for each group. There Add puts one row at the back of the group's
  /// queue, Expire takes the oldest out, and Emit gives the result of all that is in it.
  virtual std::unique_ptr<Accumulator> queued() const { return nullptr; }
};

namespace detail {

template <class State>
void addRow(State& state, const Column& x, const Column& y, std::size_t row, std::uint64_t position) {
  if constexpr (requires { state.add(x, y, row); }) {
    state.add(x, y, row);
  } else if constexpr (requires { state.add(x, row, position); }) {
    state.add(x, row, position + row);
  } else {
    state.add(x, row);
  }
}

/// Returns the number of overflows.
template <class State>
std::size_t finishInto(State& state, Column& results) {
  if constexpr (std::is_void_v<decltype(state.finish(results))>) {
    state.finish(results);
    return 0;
  } else {
    return state.finish(results) ? 0 : 1;
  }
}

/// Two stacks in one ring. Each of the oldest `inFront` rows holds the merge of itself with the later ones among them,
/// and `back` is the merge of the rest. With the sums of 1, 2, 4 in front and then 8 and 16, the ring is 7, 6, 4, 8, 16
/// and `back` is 24, so the total is 7 + 24. When the front runs out, one pass makes all rows the front.
template <class State>
class QueueAccumulator final : public Accumulator {
 public:
  std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) override {
    // Inlining everything pays for small states, and for the others only slows the build.
    if constexpr (std::is_trivially_copyable_v<State> && sizeof(State) <= 32) {
      return runInlined(program, arguments, results);
    } else {
      return runSteps(program, arguments, results);
    }
  }

  void persist(Archive& archive) override { archive(queues_); }

 private:
  static constexpr std::ptrdiff_t kAhead = 24;

  [[gnu::flatten]] std::size_t runInlined(const AggregateProgram& program, std::span<const Column* const> arguments,
                                          Column& results) {
    return runSteps(program, arguments, results);
  }

  std::size_t runSteps(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) {
    if (queues_.size() < program.groups) growTo(queues_, program.groups);
    const Column* x = arguments.front();
    const Column* y = arguments.back();
    std::size_t failures = 0;
    const AggregateStep* end = program.steps.data() + program.steps.size();
    for (const AggregateStep& step : program.steps) {
      if (end - &step > 2 * kAhead) {
        prefetch(queues_, (&step)[2 * kAhead].group);
        queues_[(&step)[kAhead].group].prefetchFor((&step)[kAhead].kind);
      }
      Queue& queue = queues_[step.group];
      if (step.kind == AggregateStep::Kind::Add) {
        queue.push(stateOf(*x, *y, step.first, program.firstPosition));
      } else if (step.kind == AggregateStep::Kind::Expire) {
        queue.pop();
      } else if (step.kind == AggregateStep::Kind::Emit) {
        failures += queue.finish(results);
      } else {
        failures += slide(step, program, *x, *y, results);
      }
    }
    return failures;
  }

  static State stateOf(const Column& x, const Column& y, std::size_t row, std::uint64_t position) {
    State state{};
    if (!x.isNull(row) && !y.isNull(row)) addRow(state, x, y, row, position);
    return state;
  }

  std::size_t slide(const AggregateStep& step, const AggregateProgram& program, const Column& x, const Column& y,
                    Column& results) {
    constexpr std::size_t kRowsAhead = 8;
    constexpr std::size_t kCachedQueues = 1024;
    Queue* queues = queues_.data();
    const std::uint32_t* groups = program.rowSlots;
    const std::uint32_t most = step.slot;
    const std::size_t lastAhead = queues_.size() > kCachedQueues ? step.second : 0;
    std::size_t failures = 0;
    for (std::size_t row = step.first, end = step.second; row < end; ++row) {
      if (row + 2 * kRowsAhead < lastAhead) {
        __builtin_prefetch(queues + groups[row + 2 * kRowsAhead]);
        queues[groups[row + kRowsAhead]].prefetchFor(AggregateStep::Kind::Add);
        queues[groups[row + kRowsAhead]].prefetchFor(AggregateStep::Kind::Emit);
      }
      Queue& queue = queues[groups[row]];
      if (queue.size == most) queue.pop();
      queue.push(stateOf(x, y, row, program.firstPosition));
      failures += queue.finish(results);
      // What the group's next rows will touch.
      __builtin_prefetch(&queue.at(2));
      __builtin_prefetch(&queue.at(queue.size + 1));
    }
    return failures;
  }

  struct Queue {
    [[gnu::always_inline]] void prefetchFor(AggregateStep::Kind kind) const {
      __builtin_prefetch(ring.data() + ((oldest + (kind == AggregateStep::Kind::Add ? size : 1)) & mask));
    }
    State& at(std::size_t index) { return ring[(oldest + index) & mask]; }
    void push(State state) {
      if (size == ring.size()) widen();
      back.merge(state);
      at(size++) = std::move(state);
    }
    void pop() {
      if (inFront == 0) turn();
      ++oldest;
      --size;
      --inFront;
    }
    std::size_t finish(Column& results) {
      State total = inFront > 0 ? at(0) : State();
      total.merge(back);
      return finishInto(total, results);
    }
    void turn() {
      for (std::size_t index = size; index > 1; --index) at(index - 2).merge(at(index - 1));
      inFront = size;
      back = State();
    }
    [[gnu::noinline]] void widen() {
      std::vector<State> wider(std::max<std::size_t>(2 * ring.size(), 2));
      for (std::size_t index = 0; index < size; ++index) wider[index] = std::move(at(index));
      ring.swap(wider);
      mask = ring.size() - 1;
      oldest = 0;
    }
    void persist(Archive& archive) { archive(ring, mask, oldest, size, inFront, back); }

    std::vector<State> ring;
    std::uint32_t mask = 0;
    std::uint32_t oldest = 0;
    std::uint32_t size = 0;
    std::uint32_t inFront = 0;
    State back{};
  };

  std::vector<Queue> queues_;
};

}  // namespace detail

/// Runs a State, whose default value is the empty one, with these members:
///
///     void add(const Column& values, std::size_t row);  // never given a null
///     void merge(const State& other);
///     void finish(Column& results) const;               // appends one value
///
/// `add` may also take `(values, row, position)` or, for two arguments, `(x, y, row)`. `finish` may return false for
/// an overflow. An `addAll(values, begin, end)` is used for a range of rows without nulls.
template <class State>
class MergingAccumulator final : public Accumulator {
 public:
  std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) override {
    if (states_.size() < program.slots) growTo(states_, program.slots);
    const Column* x = arguments.front();
    const Column* y = arguments.back();
    std::size_t failures = 0;
    constexpr std::size_t kCachedBytes = std::size_t{1} << 18U;
    const bool isLarge = states_.size() * sizeof(State) > kCachedBytes;
    const AggregateStep* end = program.steps.data() + program.steps.size();
    for (const AggregateStep& step : program.steps) {
      if (isLarge && end - &step > kAhead) {
        const AggregateStep& later = (&step)[kAhead];
        prefetch(states_, later.slot);
        if (later.kind == AggregateStep::Kind::Merge) {
          prefetch(states_, later.first);
          prefetch(states_, later.second);
        }
      }
      State& state = states_[step.slot];
      if (step.kind == AggregateStep::Kind::Add) {
        add(state, *x, *y, step, program.firstPosition);
      } else if (step.kind == AggregateStep::Kind::Scatter) {
        scatter(*x, *y, step, program, isLarge);
      } else if (step.kind == AggregateStep::Kind::Merge) {
        State merged = states_[step.first];
        merged.merge(states_[step.second]);
        state = std::move(merged);
      } else if (step.kind == AggregateStep::Kind::Clear) {
        state = State();
      } else if (step.kind == AggregateStep::Kind::Emit) {
        failures += detail::finishInto(state, results);
      }
    }
    return failures;
  }

  void persist(Archive& archive) override { archive(states_); }
  bool scatters() const override { return true; }
  std::unique_ptr<Accumulator> queued() const override { return std::make_unique<detail::QueueAccumulator<State>>(); }

 private:
  static constexpr std::ptrdiff_t kAhead = 32;

  void scatter(const Column& x, const Column& y, const AggregateStep& step, const AggregateProgram& program,
               bool isLarge) {
    State* states = states_.data();
    const std::uint32_t* slots = program.rowSlots;
    const bool anyNull = x.hasNulls() || y.hasNulls();
    const std::uint64_t position = program.firstPosition;
    for (std::size_t row = step.first, end = step.second; row < end; ++row) {
      if (isLarge && row + kAhead < end) __builtin_prefetch(states + slots[row + kAhead]);
      if (!anyNull || !(x.isNull(row) || y.isNull(row))) detail::addRow(states[slots[row]], x, y, row, position);
    }
  }

  static void add(State& state, const Column& x, const Column& y, const AggregateStep& step, std::uint64_t position) {
    if constexpr (requires { state.addAll(x, step.first, step.second); }) {
      if (step.second - step.first > 1 && !x.hasNulls()) return state.addAll(x, step.first, step.second);
    }
    for (std::size_t row = step.first; row < step.second; ++row) {
      if (!x.isNull(row) && !y.isNull(row)) detail::addRow(state, x, y, row, position);
    }
  }

  std::vector<State> states_;
};

/// An aggregate function for one set of argument types.
struct BoundAggregate {
  /// The arguments are converted to these.
  std::vector<Type> arguments;
  Type result = Type::Double;
  std::function<std::unique_ptr<Accumulator>()> make;

  template <class State>
  static BoundAggregate of(std::vector<Type> arguments, Type result) {
    return {std::move(arguments), result, [] { return std::make_unique<MergingAccumulator<State>>(); }};
  }
};

struct AggregateSpec {
  std::string name;
  std::string help;
  std::size_t arguments = 1;
  /// Whether it takes String columns too.
  bool takesText = false;
  std::function<BoundAggregate(std::span<const Type>)> bind;

  /// A function from one numeric column, read as Double, to a Double.
  template <class State>
  static AggregateSpec overDoubles(const std::string& name, const std::string& help) {
    return {.name = name, .help = help, .bind = [](std::span<const Type> /*types*/) {
              return BoundAggregate::of<State>({Type::Double}, Type::Double);
            }};
  }
};

}  // namespace nostos
