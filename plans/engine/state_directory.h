// Checkpoints on disk. docs/reliability.md describes the format.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/descriptor.h"
#include "nostos/archive.h"

namespace nostos {

struct SavedNode {
  /// What the node must equal for this state to fit it.
  std::string key;
  /// Nodes that were added at different times differ in state even where their keys are equal.
  std::uint64_t generation = 0;
  /// For messages. Empty for a node without state of its own.
  std::string title;
  std::string state;

  void persist(Archive& archive) { archive(key, generation, title, state); }
};

struct Checkpoint {
  std::vector<SavedNode> nodes;
  /// By query name.
  std::map<std::string, std::uint64_t> generations;

  std::uint32_t format = Archive::kFormat;

  void persist(Archive& archive) {
    format = archive.format();
    archive(nodes, generations);
  }
};

/// Holds the directory's lock for as long as it lives.
class StateDirectory {
 public:
  explicit StateDirectory(std::filesystem::path path);

  /// The newest checkpoint that is whole, with a warning for each newer one. Throws if there are only damaged ones.
  std::optional<Checkpoint> load(const std::function<void(const std::string&)>& warn);
  /// When it returns the checkpoint is on disk. Until then, and if it throws, the earlier ones are untouched.
  void save(Checkpoint checkpoint);

 private:
  std::map<std::uint64_t, std::filesystem::path> files() const;

  std::filesystem::path path_;
  Descriptor directory_;
  std::uint64_t lastGood_ = 0;
};

}  // namespace nostos
