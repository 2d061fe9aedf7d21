#include <fstream>

#include "bindings/c/handles.h"
#include "nostos/files.h"

namespace nostos::c {

StateFolder::StateFolder(std::string_view state) : path_(std::filesystem::temp_directory_path() / "nostos-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) failWithErrno("make", path_);
  if (state.empty() || (std::ofstream(path_ + "/checkpoint-0000000001", std::ios::binary) << state << std::flush))
    return;
  std::filesystem::remove_all(path_);
  throw IoError("cannot write the state to " + path_);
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
