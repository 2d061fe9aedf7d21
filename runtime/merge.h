// The one place where several inputs become merged order: by start, then port, then position.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <vector>

#include "nostos/operator.h"
#include "runtime/close_relay.h"

namespace nostos {

class Merge {
 public:
  /// One flag for each port: whether its rows may be open.
  explicit Merge(const std::vector<bool>& openPorts);

  void add(std::size_t port, Batch batch, std::span<const Close> closes, Time heartbeat);
  /// Sets the rows, closes and heartbeat of the next stretch, which are good until the next call. False if there is
  /// nothing new. Tokens are renumbered, so that those of different ports differ.
  bool next(Input& input);

  /// The port whose heartbeat holds the output back.
  std::size_t laggingPort() const;
  std::size_t waitingBytes(std::size_t port) const { return ports_[port].bytes; }

  void persist(Archive& archive);

 private:
  struct Port {
    bool open = false;
    std::deque<Batch> batches;
    /// The next row of the first batch.
    std::size_t position = 0;
    std::size_t bytes = 0;
    Time heartbeat = kBeginning;
    Time lastStart = kBeginning;
    absl::flat_hash_map<Time, Time> tokens;

    /// No row that it has yet to give starts before this.
    Time frontier() const { return batches.empty() ? heartbeat : batches.front().start(position); }
    void persist(Archive& archive) { archive(batches, position, bytes, heartbeat, lastStart, tokens); }
  };

  void renumber(Port& port, Batch& batch, std::span<const Close> closes);
  /// Takes the next run, and says whether there may be another in this stretch.
  bool takeRun();
  /// All runs of the stretch, where each of two ports has rows.
  void takeRunsOfTwo();

  std::vector<Port> ports_;
  CloseRelay relay_;
  Time nextToken_ = kFirstToken;
  Time heartbeat_ = kBeginning;

  std::vector<std::size_t> firstRows_;
  std::vector<Batch> batches_;
  std::vector<RowRun> runs_;
  std::vector<Close> closes_;
};

}  // namespace nostos
