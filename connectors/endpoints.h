// What the planner knows about sources and sinks: descriptions that open nothing until a run starts.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/connector.h"
#include "nostos/text_style.h"
#include "runtime/prepared.h"
#include "runtime/source.h"

namespace nostos {

class ReplayClock;

/// Paces all file sources of one run at `speed` times real time.
std::shared_ptr<ReplayClock> makeReplayClock(double speed);

struct SourceSettings {
  /// The columns to decode for each output port: rows, late rows, malformed records.
  std::vector<ColumnSet> used;
  /// Null to read flat out.
  std::shared_ptr<ReplayClock> replayClock;
  Notify notify = tellNobody;
  /// A folder that this source may make and fill, which is the same after a restart. Empty without checkpoints.
  std::string stateFolder{};
  ClockHeartbeat clock{};
  /// That of the run, or zero. A source that sorts spills past a share of it.
  std::size_t memoryLimit = 0;
  /// Its readers drop the rows with a bad value themselves: see runtime/bad_values.h.
  bool marksBadValues = false;
};

/// What the readers of a running source need.
struct Demand {
  ColumnSet columns;
  /// If set, they drop each row for which it is not true.
  ExpressionPtr filter;
  /// See Tap::isFollowed.
  std::vector<std::function<bool()>> followers;
};

/// A source that can do less for readers which need less.
class HeedsDemand {
 public:
  /// Any thread. It holds for the chunks that are accepted from now on.
  virtual void require(Demand demand) = 0;

 protected:
  ~HeedsDemand() = default;
};

class SourceDefinition {
 public:
  virtual ~SourceDefinition() = default;
  virtual const std::string& name() const = 0;
  /// Whether input comes at its own pace, as from a pipe or the network.
  virtual bool isLive() const = 0;
  /// Whether it wants the columns that nothing reads too: for later edits, or to tell repeats of its history.
  virtual bool decodesAll() const { return false; }
  virtual bool canMarkBadValues() const { return false; }
  /// Whether a query that comes later gets all its rows, and not only those that are still to come.
  virtual bool isReadAnewByEachQuery() const { return false; }
  /// Opens the file or binds the port, so that a failure shows before any row flows.
  virtual std::unique_ptr<Source> open(const SourceSettings& settings) = 0;
};

struct SinkSettings {
  /// The command line's choices, which a sink's own options override. `intervals` is for results alone.
  TextStyle style;
  Notify notify = tellNobody;
  bool isCheckpointed = false;
  /// Hears of an encoder of the sink that can work ahead.
  std::function<void(std::shared_ptr<EncodesAhead>)> onEncoder{};
};

/// What a dry run needs to show a sink's messages.
struct SinkPreview {
  /// If unset, the rows are shown as JSON.
  EncoderFactory encoder{};
  bool hasHeader = false;
  Duration groupWait = 0;
  std::vector<std::size_t> groupBy{};
};

class SinkDefinition {
 public:
  virtual ~SinkDefinition() = default;
  virtual std::unique_ptr<Sink> open(const SinkSettings& settings) = 0;

  SinkPreview preview;
  /// See Tap::isFollowed.
  std::function<bool()> isFollowed;
};

/// The sink nodes that write results, which are named streams. With a directory each goes to a file of its own.
/// Otherwise all go to standard output: through one sink in merged order, or if `live` each as it comes.
std::vector<PlanNode> resultSinks(const std::vector<Stream>& results, const std::string& directory, ResultFormat format,
                                  const TextStyle& style, bool live);

}  // namespace nostos
