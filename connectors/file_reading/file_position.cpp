#include "connectors/file_reading/file_position.h"

#include <unistd.h>

namespace nostos {

void FileMark::extend(std::string_view read) {
  constexpr std::size_t kMarkBytes = 1024;
  end += read.size();
  bytes += read.substr(read.size() - std::min(read.size(), kMarkBytes));
  bytes.erase(0, bytes.size() - std::min(bytes.size(), kMarkBytes));
}

bool FileMark::isIn(const InputFile& file) const {
  if (bytes.empty()) return end <= file.size();
  std::string found(bytes.size(), '\0');
  return pread(file.descriptor(), found.data(), found.size(), static_cast<off_t>(end - found.size())) ==
             std::ssize(found) &&
         found == bytes;
}

bool FilePosition::persistIn(Archive& archive, const InputFile& file, bool follows, bool isTranscoded) {
  bool hasIdentity = !follows && file.isRegular();
  archive(origin.offset, origin.lines, inode);
  if (archive.format() > 1) {
    archive(hasIdentity, mark);
  } else {
    mark = {isTranscoded ? file.size() : origin.offset};
  }
  if (hasIdentity) file.persistIdentity(archive, origin.offset);
  if (!archive.loading()) return true;
  // A pipe does not bring its old bytes again.
  const bool wasPipe = inode == 0 || !file.isRegular();
  const bool isSame = hasIdentity || (mark.isIn(file) && (inode == file.inode() || !mark.bytes.empty()));
  if (isSame && !wasPipe) {
    inode = file.inode();
    return true;
  }
  if (!wasPipe && !follows) file.failAsReplaced();
  *this = FilePosition(file);
  return wasPipe;
}

}  // namespace nostos
