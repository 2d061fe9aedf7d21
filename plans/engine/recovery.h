// Hands the state of a checkpoint to the nodes that it still fits, and says what was kept.
#pragma once

#include "plans/engine/planned_nodes.h"

namespace nostos {

class Recovery {
 public:
  explicit Recovery(Checkpoint checkpoint);

  const Checkpoint& checkpoint() const { return checkpoint_; }
  /// The generation in which a query was added. One that the checkpoint lacks comes after all others.
  std::uint64_t generationOf(const std::string& query) const;
  /// Sets `saved` and `continues` for the nodes that do not run yet. A generation gets each state once.
  void claim(PlannedNodes& plan, std::uint64_t generation);

  /// The states of that generation that no node has resumed. The report no longer calls them dropped.
  std::vector<SavedNode> takeUnused(std::uint64_t generation);

  /// Notes how a node was started, for the report.
  void note(const PlannedNode& node);
  void warn(const std::string& text) { warnings_ += "\nwarning: " + text; }
  std::string report() const;

 private:
  /// How much besides the key must agree. Two sources may read one file, so the closest matches are made first.
  enum class Likeness : std::uint8_t { Spelling, Title, Key, SpellingOfOtherGeneration };

  void tryClaim(PlannedNode& wanted, Likeness likeness, std::uint64_t generation);
  /// An edited sink takes over the rows that were on their way from the sink of its name and transport.
  void inheritQueue(PlannedNode& sink, std::uint64_t generation);
  bool fits(const SavedNode& saved, const PlannedNode& wanted, Likeness likeness, std::uint64_t generation) const;

  Checkpoint checkpoint_;
  /// By key, and also by spelling where that may be all that agrees.
  std::multimap<std::string, const SavedNode*> candidates_;
  std::map<const SavedNode*, std::set<std::uint64_t>> claims_;
  std::set<const SavedNode*> resumed_;
  std::vector<std::string> kept_;
  std::vector<std::string> fresh_;
  std::string warnings_;
};

}  // namespace nostos
