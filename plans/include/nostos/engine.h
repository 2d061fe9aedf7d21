// Runs continuous queries inside a program.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nostos/catalogue.h"
#include "nostos/named_input.h"
#include "nostos/rows.h"
#include "nostos/statistics.h"

namespace nostos {

struct EngineOptions {
  /// Compute threads. Zero is one for each available core.
  std::size_t threads = 0;
  std::size_t batchRows = 8192;
  bool optimize = true;
  /// In bytes, for the state of all operators. Zero is half of the machine's memory.
  std::size_t memoryLimit = 0;
  /// Replays files at this many times real time. Zero is flat out.
  double speed = 0;
  /// Whether queries can be added after the start. If so, sources decode and check every column.
  bool acceptsLaterQueries = true;

  /// Where checkpoints are kept and recovered from. Empty for none.
  std::string stateDirectory{};
  std::chrono::nanoseconds checkpointEvery = std::chrono::seconds(10);

  /// Gets warnings about plans, and what a recovery kept. It is called on the thread that adds or starts.
  std::function<void(const std::string&)> onMessage{};
  /// Add to it to extend the language.
  Catalogue catalogue = Catalogue::builtin();
};

struct Query {
  /// Unique in its engine. By default the script's #QNAME, or else query1, query2 and so on.
  std::string name{};
  /// A script. It may read the streams that earlier queries named.
  std::string plan;
  /// Gets the results. All callbacks of an engine run on one thread of its own, so never two at once. While one is
  /// slow the others wait, and soon the sources pause. One that throws fails the engine.
  std::function<void(const Rows&)> onRows{};
  /// The streams to deliver, if not the script's results.
  std::vector<std::string> outputs{};
  /// Delivers each row's end too, for which the row may have to wait.
  bool intervals = false;
  /// These win over #DEFINE.
  std::map<std::string, std::string> defines{};
  /// The script's name in messages, and where #INCLUDE and ${PLAN_DIR} start.
  std::string path = "<plan>";
};

/// Any thread may call any member. A callback may call only `statistics`, `stop` and non-blocking pushes. A failure
/// stops the engine, and `flush`, `wait`, `drain` and `stop` then throw it.
class Engine {
 public:
  explicit Engine(EngineOptions options = {});
  /// Stops, and drops any error.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Returns the query's name. After the start, the query sees what its sources accept from here on, and nothing that
  /// they had passed on before. Throws PlanError, and then nothing has changed.
  std::string add(Query query);
  /// Its callback gets what the input so far determines, and is never called after this returns.
  void remove(const std::string& query);
  /// A paused query keeps its state up to date and holds no source back. Its results are counted and dropped.
  void pause(const std::string& query);
  void resume(const std::string& query);

  /// Opens the sources and sinks of the queries so far, which are planned together and so share the most. The members
  /// below, but for `stop` and `statistics`, call it if need be.
  void start();
  /// The INPUT of that name. It lives as long as the engine, whichever query declared it.
  NamedInput input(std::string_view name);

  /// Returns when every result that the input so far determines has been delivered.
  void flush();
  /// Takes a checkpoint now.
  void checkpoint();
  /// Returns when every source has ended or the engine was stopped, and everything has been delivered.
  void wait();
  /// Ends every INPUT, which closes all windows, and waits.
  void drain();
  /// Stops the sources, delivers what their input so far determines, and takes a last checkpoint. It closes no window.
  /// In a callback it only asks for that.
  void stop();

  /// One entry for each running source, operator and sink.
  std::vector<NodeStatistics> statistics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nostos
