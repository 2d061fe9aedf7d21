// Open files, and files that a crash must not leave half written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

namespace nostos {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Throws an IoError such as "cannot open plant.csv: No such file or directory", from errno.
[[noreturn]] void failWithErrno(std::string_view action, std::string_view name);

/// Makes the name of a new or renamed file outlive a power cut.
void syncFolderOf(const std::filesystem::path& file);

/// A file that is written under a hidden name, and takes its real one whole or not at all. Failures throw IoError.
class FileReplacement {
 public:
  enum class Readers : std::uint8_t { Owner, All };

  /// The hidden name begins with this.
  static constexpr std::string_view kUnfinished = ".unfinished-";

  explicit FileReplacement(std::filesystem::path path, Readers readers = Readers::All);
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;
  /// Removes what was not committed.
  ~FileReplacement();

  /// For reading back what was written.
  const Descriptor& file() const { return file_; }
  /// Any thread.
  void writeAt(std::uint64_t offset, std::string_view bytes) const;
  /// When it returns the file is on disk.
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path unfinished_;
  Descriptor file_;
};

/// CRC-32, for what is stored or sent and so must be the same in every build.
std::uint32_t checksum(std::string_view bytes, std::uint32_t ofEarlierBytes = 0);

}  // namespace nostos
