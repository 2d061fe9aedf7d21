#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <fstream>

#include "bindings/c/handles.h"
#include "nostos/files.h"
#include "plans/engine/checkpoint_file.h"

namespace nostos::c {

StateFolder::StateFolder(std::string_view state) : path_(std::filesystem::temp_directory_path() / "nostos-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) failWithErrno("make", path_);
  if (state.empty()) return;
  absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  };
  const std::string file = path_ + "/checkpoint-0000000001";
  if (!(std::ofstream(file, std::ios::binary) << state << std::flush))
    throw IoError("cannot write the state to " + path_);
  try {
    readCheckpoint(file);
  } catch (const DataError& error) {
    throw DataError(fmt::format("the state is damaged ({}); to start afresh, give an empty one", error.what()));
  }
  std::move(remove).Cancel();
}

StateFolder::~StateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string StateFolder::newestCheckpoint() const {
  std::filesystem::path newest;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    const std::filesystem::path& file = entry.path();
    if (file.filename().string().starts_with("checkpoint-")) newest = std::max(newest, file);
  }
  std::string bytes(std::filesystem::file_size(newest), '\0');
  if (!std::ifstream(newest, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    failWithErrno("read", newest.string());
  return bytes;
}

}  // namespace nostos::c
