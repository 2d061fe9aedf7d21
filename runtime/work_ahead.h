// A thread that has just made a batch has it in its cache, and nothing waits for it in order. So it goes on through the
// batch's readers, and does all of their work that needs no state: it filters, computes, sets windows, looks rows up in
// a table, divides them by key, and encodes them.
//
//     one job:   decode  SELECT  TIMEWINDOW  divide           one job:   rejoin  MAP  encode
//
// The batch then travels the edges as any other, with the results beside it, and each node only takes its own. A result
// is for those very columns. If another batch comes, as when the source drops a late row, it is thrown away.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "runtime/prepared.h"

namespace nostos {

class Node;
class ReaderNode;

class WorkAhead {
 public:
  /// Any thread: for batches that the node is expected to emit. Null if no reader can do anything yet.
  static std::shared_ptr<WorkAhead> of(Node& node, std::span<const Batch> batches);
  ~WorkAhead();

  /// In the reader's turn.
  std::unique_ptr<Prepared> take(const ReaderNode& reader, const Batch& batch);

 private:
  struct Entry {
    std::shared_ptr<ReaderNode> reader;
    Batch input;
    std::unique_ptr<Prepared> work;
  };

  void passThroughReaders(Node& node, const Batch& batch);

  /// By the reader and the batch's starts. Once it is filled, each entry is its reader's alone.
  absl::flat_hash_map<std::pair<const ReaderNode*, const Column*>, Entry> entries_;
};

}  // namespace nostos
