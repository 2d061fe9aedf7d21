// Small files, read and written whole.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "nostos/files.h"

namespace nostos {

using Readers = FileReplacement::Readers;

/// Throws IoError, also for more than 256 MiB.
std::string readFile(const std::filesystem::path& path);
/// A crash leaves either the old file or the new one.
void replaceFile(const std::filesystem::path& path, std::string_view text, Readers readers);

}  // namespace nostos
