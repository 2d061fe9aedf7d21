// One checkpoint on disk. docs/reliability.md describes the format.
//
// Each operator writes its state straight into the file while it stands at the barrier, so no second copy is held, and
// several write at once. Their pieces therefore interleave, and an index at the end says where each one's lie:
//
//   mark, format | join (1 MB) | window | join (rest) | index: join = pieces 1 and 3, window = piece 2 | CRC
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "nostos/files.h"
#include "runtime/node_spec.h"

namespace nostos {

/// By what a later run recognizes a node.
struct NodeIdentity {
  /// What a node must equal for the state to fit it. Empty in format 1.
  std::string key;
  /// A digest of the node as it was written, which tells apart nodes of equal keys. Format 1 has only this.
  std::string spelling;
  /// For messages. Empty for a node without state of its own.
  std::string title;
  /// See PlanNode::form.
  std::string form;
  /// A source's own folder in the state directory.
  std::string folder;
  /// A 1 for each output column that it produced. Empty if its state does not depend on that.
  std::string columns;

  void persist(Archive& archive) { archive(key, spelling, title, form, folder, columns); }
};

struct Extent {
  std::uint64_t offset;
  std::uint64_t size;
};

struct SavedNode {
  NodeIdentity identity;
  /// Those of the queries that ran on it. Queries that began at different times have seen different rows.
  std::set<std::uint64_t> generations;
  std::uint32_t format = Archive::kFormat;
  /// The state is in one of these two. That of a source or sink is small, and stands in the index.
  std::vector<Extent> extents{};
  std::string bytes{};

  void persist(Archive& archive) { archive(identity, generations, format, extents, bytes); }
};

struct Checkpoint {
  std::vector<SavedNode> nodes;
  /// By query name.
  std::map<std::string, std::uint64_t> generations;
  /// See InferredReading and spellingKeyOf.
  std::map<std::string, std::string> readings;
  /// See PlanningSettings::forms. Format 1 has none.
  std::set<std::string> forms{};
  /// What the extents lie in, once it is read.
  Descriptor file{};
  std::uint32_t format = Archive::kFormat;

  void persist(Archive& archive) { archive(nodes, generations, readings, forms); }

  void restore(const SavedNode& node, const StateWalk& walk) const;
  /// The same node with its state in `bytes`.
  SavedNode detached(SavedNode node) const;
};

/// Checks the whole file, and reads its index. Throws DataError if it is damaged, and UsageError for a later format.
Checkpoint readCheckpoint(const std::filesystem::path& path);

class CheckpointWriter {
 public:
  explicit CheckpointWriter(const std::filesystem::path& path);

  /// Any thread. A failure to write is no fault of the node, so only `commit` throws it.
  std::vector<Extent> write(const StateWalk& walk);
  /// When it returns the checkpoint is on disk.
  void commit(Checkpoint& index);

 private:
  class Pieces;

  Extent append(std::string_view bytes);

  FileReplacement file_;
  std::atomic<std::uint64_t> end_ = 0;
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace nostos
