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
#include "nostos/query.h"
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
  /// Whether queries can be added after the start. If so, a bad value costs only the queries that read its column.
  bool acceptsLaterQueries = true;

  /// Where checkpoints are kept and recovered from. Empty for none.
  std::string stateDirectory{};
  std::chrono::nanoseconds checkpointEvery = std::chrono::seconds(10);

  /// Gets warnings about plans, and what a recovery kept. It is called on the thread that adds or starts.
  std::function<void(const std::string&)> onMessage{};
  /// Add to it to extend the language.
  Catalogue catalogue = Catalogue::builtin();

  /// Hears of what happens to sources and sinks, such as a lost connection: on any thread, and only now and then.
  std::function<void(const std::string&)> onNotice{};
  /// If set, a failure stops only the queries that need the failed node. It hears of each, on any thread.
  std::function<void(const std::string& query, const std::string& cause)> onFailure{};
  /// Where to record what the sources give, or where to take it from instead of opening them.
  std::string recordDirectory{};
  std::string replayDirectory{};
  /// How sinks spell values, unless they say otherwise.
  TextStyle style{};
  /// The program's own files. No query may overwrite them.
  std::vector<FileUse> files{};
};

/// Any thread may call any member. A callback may call only `stop`, non-blocking pushes and the members that never
/// wait. Without `onFailure` a failure stops the engine, and `flush`, `wait`, `drain` and `stop` then throw it.
class Engine {
 public:
  explicit Engine(EngineOptions options = {});
  /// Stops, and drops any error.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// While the result lives, engines may use this many threads even on fewer cores. Zero is the available cores. It
  /// acts on the whole process, so it is for a program and not for a library.
  static std::shared_ptr<void> allowThreads(std::size_t threads);

  /// Returns the query's name. After the start, the query sees what its sources accept from here on, and nothing that
  /// they had passed on before. Throws PlanError, and then nothing has changed.
  std::string add(Query query);
  /// Swaps the query of that name for this one, between two rows. Unchanged operators keep their state, and files and
  /// connections stay open. The queries that read it go on with the new streams. If it throws, nothing has changed.
  void replace(Query query);
  /// Its callback gets what the input so far determines, and is never called after this returns.
  void remove(const std::string& query);
  /// A paused query keeps its state up to date and holds no source back. Its results are counted and dropped.
  void pause(const std::string& query);
  void resume(const std::string& query);

  /// Plans a query without running it, as if it replaced the query of its name, and as if the `edited` had replaced
  /// theirs. Throws PlanError. It never waits.
  PreparedQuery prepare(const Query& query, const std::vector<PreparedQuery>& edited = {}) const;
  /// Throws the PlanError of a query that would overwrite a file in use. Warns of state that grows without bound, and
  /// of sources that have ended. It never waits.
  std::vector<std::string> check(const PreparedQuery& query) const;
  /// The script as plain PQL, without SQL, defines, loops and includes.
  std::string asPql(const Query& query) const;
  /// Adds it under the name that it has.
  void addPrepared(PreparedQuery query);
  /// An edited query, and after it every query that reads it, prepared anew. Returns the operators that start afresh.
  std::vector<std::string> replacePrepared(std::vector<PreparedQuery> queries);

  /// Opens the sources and sinks of the queries so far, which are planned together and so share the most. The members
  /// from here to `drain` call it if need be.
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

  // These never wait for a change of queries or for a sink.

  /// Asks for `stop`, which then remains to be called.
  void requestStop();
  /// Waits at most that long for a stop or a failure of the engine, or else also for the end of all sources.
  bool awaitStop(std::chrono::nanoseconds patience) const;
  bool awaitEnd(std::chrono::nanoseconds patience) const;
  /// Makes a query fail even in the middle of its work, such as one that keeps its own removal waiting.
  void abandon(const std::string& query, const std::string& cause);
  /// One entry for each running source, operator and sink.
  std::vector<NodeStatistics> statistics() const;
  /// What the node of an alert holds: see nostos/inspection.h. Nothing if it has gone or stays busy.
  std::optional<Batch> inspect(std::uint64_t node, std::chrono::nanoseconds patience) const;
  /// In the order in which they were added.
  std::vector<QueryStatus> queries() const;
  /// That of the options, with INPUT.
  const Catalogue& catalogue() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nostos
