// What is behind the handles of options, queries and engines.
#pragma once

#include "bindings/c/arrow_table.h"
#include "bindings/c/inbox.h"
#include "nostos/engine.h"

namespace nostos::c {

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

  /// Hands `use` a query that checks its own plan. Until `use` returns, files are looked at once.
  void plan(const nostos_query& query, const std::function<void(nostos::Query)>& use);

  std::mutex mutex;
  std::map<std::string, std::shared_ptr<nostos::c::ArrowTable>> tables;
  std::map<std::string, std::shared_ptr<nostos::c::ArrowTable>> files;
  std::unique_ptr<nostos::c::StateFolder> stateFolder;
  /// Last, since its threads use the rest.
  std::optional<nostos::Engine> engine;
};
