// The folder of a run's checkpoints, of which the last two are kept.
#pragma once

#include "nostos/plan_node.h"
#include "plans/engine/checkpoint_file.h"

namespace nostos {

/// Holds the directory's lock for as long as it lives.
class StateDirectory {
 public:
  /// What it keeps in a directory of that path.
  static std::vector<FileUse> filesIn(const std::filesystem::path& path);

  explicit StateDirectory(std::filesystem::path path);

  /// The newest checkpoint that is whole, with a warning for each newer one. Throws if there are only damaged ones.
  std::optional<Checkpoint> load(const std::function<void(const std::string&)>& warn);
  /// `write` says whether it has committed a checkpoint. Until then, and if it throws, the earlier ones are untouched.
  void save(const std::function<bool(CheckpointWriter&)>& write);
  /// See NodeIdentity::folder.
  std::filesystem::path sourceFolder(const std::string& name) const;

 private:
  std::map<std::uint64_t, std::filesystem::path> files() const;

  std::filesystem::path path_;
  Descriptor directory_;
  std::uint64_t lastGood_ = 0;
};

}  // namespace nostos
