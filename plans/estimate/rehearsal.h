// Runs a plan on any choice of the rows that its files hold.
#pragma once

#include <span>

#include "nostos/engine.h"

namespace nostos {

/// The rows of a plan's sources, in memory.
struct SampleRows {
  /// Reads the sources upstream of these. Throws UsageError if one is live, or they hold too much.
  explicit SampleRows(const std::vector<PlanNodePtr>& roots);

  struct Source {
    PlanNodePtr node;
    Batch rows{};
  };
  struct Event {
    Time time;
    std::uint32_t source;
    std::uint32_t row;
  };

  /// Rows a second, by the names of the sources that have a time.
  std::map<std::string, double> rates() const;

  std::vector<Source> sources;
  /// All but the rows of tables, in order of time.
  std::vector<Event> events;
};

using Events = std::span<const SampleRows::Event>;

class Rehearsal {
 public:
  /// For one stream of the plan whose rows these are. They must outlive it.
  Rehearsal(const SampleRows& sample, const Stream& stream, bool readsEnds);

  /// The plan with an INPUT for each source, and the tables given.
  class Run {
   public:
    void push(Events events);
    Engine& engine() { return *engine_; }

   private:
    friend Rehearsal;
    const SampleRows* sample_ = nullptr;
    std::unique_ptr<Engine> engine_;
    std::map<std::uint32_t, NamedInput> inputs_;
  };
  Run start(const std::function<PlanNode(const Stream&)>& sinkFor, std::size_t threads) const;

  struct FirstResult {
    Time start;
    /// How many of the events it took until the result could leave.
    std::size_t events;
  };
  /// When time moves with the events alone.
  std::optional<FirstResult> firstResultOf(Events events) const;
  /// The starts of all results, when time goes on after these events.
  std::vector<Time> resultsOf(Events events) const;
  /// The shortest beginning of the events after which the first result has this start, or without one, any.
  std::size_t neededFor(Events events, std::optional<Time> start) const;
  /// The same, without the later rows that a window function looks at, for which the result counts as waiting.
  std::size_t awaitedFrom(Events events, Time start) const;
  /// Drops events for as long as there is still a result. Nothing if that uses up `work`, which counts events.
  std::optional<std::size_t> fewestAmong(Events events, std::size_t& work) const;

 private:
  const SampleRows& sample_;
  Stream stream_;
  bool readsEnds_;
  /// By position in the sample.
  std::map<std::uint32_t, PlanNodePtr> inputs_;
};

}  // namespace nostos
