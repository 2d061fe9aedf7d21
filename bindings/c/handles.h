// What is behind the handles of options, queries and engines.
#pragma once

#include <condition_variable>
#include <deque>

#include "bindings/c/arrow_table.h"
#include "nostos/engine.h"

namespace nostos::c {

/// The results of a query without a callback.
struct Inbox {
  explicit Inbox(Rows empty) : none(std::move(empty)) {}

  std::mutex mutex;
  std::condition_variable filled;
  std::deque<Rows> waiting;
  /// What is taken while nothing waits.
  Rows none;
};

/// The engine keeps checkpoints in a directory, so state that comes and goes as bytes passes through a private one.
class StateFolder {
 public:
  explicit StateFolder(std::string_view state);
  ~StateFolder();
  StateFolder(const StateFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string newestCheckpoint() const;

 private:
  std::string path_;
};

}  // namespace nostos::c

struct nostos_options {
  nostos::EngineOptions engine;
  std::optional<std::string> state;
  nostos_parquet_reader parquetReader = nullptr;
  void* parquetData = nullptr;
};

struct nostos_query {
  nostos::Query query;
  std::shared_ptr<nostos::c::Inbox> inbox;
  bool needsOneResult = false;
  /// Only the results that start in [from, until) are delivered.
  nostos::Time from = nostos::kBeginning;
  nostos::Time until = nostos::kInfinity;

  /// With a callback that delivers as the handle says.
  nostos::Query delivering() const;
};

struct nostos_engine {
  explicit nostos_engine(const nostos_options& options);

  /// Checks a query, and hands it to `use`. Files are looked at once for both.
  void plan(const nostos_query& query, const std::function<void(nostos::Query, const nostos::PreparedQuery&)>& use);

  std::mutex mutex;
  std::map<std::string, std::shared_ptr<nostos::c::ArrowTable>> tables;
  std::map<std::string, std::shared_ptr<nostos::c::ArrowTable>> files;
  std::unique_ptr<nostos::c::StateFolder> stateFolder;
  /// Last, since its threads use the rest.
  std::optional<nostos::Engine> engine;
};
