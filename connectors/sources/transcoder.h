// Text in another encoding as UTF-8.
#pragma once

#include <iconv.h>

#include <memory>
#include <string>

#include "nostos/buffer.h"

namespace nostos {

class Transcoder {
 public:
  static bool knows(const std::string& encoding);
  explicit Transcoder(const std::string& encoding);

  /// Appends what it can, and keeps a character that is cut off. False at bytes that the encoding does not have.
  bool convert(std::string_view bytes, Buffer<char>& out);
  /// Appends a last letter that was held back in case an accent followed.
  void finish(Buffer<char>& out);
  bool inCharacter() const { return !rest_.empty(); }

 private:
  std::unique_ptr<void, int (*)(iconv_t)> converter_;
  std::string rest_;
};

}  // namespace nostos
