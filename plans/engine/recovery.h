// Hands the state of a checkpoint to the nodes that it still fits, and says what was kept.
#pragma once

#include "nostos/plan_node.h"
#include "plans/engine/state_directory.h"

namespace nostos {

/// What a node is saved as, without its state. An operator's key covers all that is upstream. A sink's covers only
/// itself, so that it goes on writing where it was when the query before it is edited.
SavedNode savedFormOf(const PlanNode& node, const std::string& fingerprint, std::uint64_t generation);

class Recovery {
 public:
  explicit Recovery(Checkpoint checkpoint);

  /// The generation in which a query was added. One that the checkpoint lacks comes after all others.
  std::uint64_t generationOf(const std::string& query) const;
  /// Each state is handed out once. A source's may come from another generation, since it outlives its query.
  std::optional<std::string> claim(const SavedNode& wanted, bool isSource);
  std::string report() const;
  std::uint32_t format() const { return format_; }

 private:
  std::uint32_t format_;
  std::map<std::string, std::uint64_t> generations_;
  std::multimap<std::string, SavedNode> unclaimed_;
  std::vector<std::string> kept_;
  std::vector<std::string> fresh_;
};

}  // namespace nostos
