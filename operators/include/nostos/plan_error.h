// Places in a script, and the error that points at one.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/error.h"

namespace nostos {

struct ScriptFile {
  std::string path;
  std::string text;
};

struct Place {
  /// Null for something that no script spelt out.
  std::shared_ptr<const ScriptFile> file;
  std::size_t offset = 0;

  /// Both count from 1, and columns count characters.
  std::size_t line() const;
  std::size_t column() const;
  /// `file:line:column`, or nothing without a file.
  std::string toString() const;
};

/// Text that remembers where each character was written, through substitutions, includes and escapes.
class Text {
 public:
  Text() = default;
  Text(std::string_view text, Place start) { append(text, std::move(start)); }

  const std::string& str() const { return text_; }
  /// `offset` may be the size, for the end of the text.
  Place placeAt(std::size_t offset) const;
  Text slice(std::size_t begin, std::size_t end) const;

  /// Appends characters that stand in the file from `start` on.
  void append(std::string_view text, Place start);
  /// Appends characters that replace something at `place`, such as a defined name's value.
  void appendReplacement(std::string_view text, Place place);
  void append(const Text& other, std::size_t begin, std::size_t end);

 private:
  struct Piece {
    std::size_t offset;
    Place place;
    bool verbatim;
  };
  std::vector<Piece>::const_iterator pieceAt(std::size_t offset) const;

  std::string text_;
  std::vector<Piece> pieces_;
};

/// A plan that cannot run. `what()` gives the place, the cause, and the line with a caret.
class PlanError : public Error {
 public:
  PlanError(Place place, const std::string& cause);

  const Place& place() const { return place_; }
  const std::string& cause() const { return cause_; }

 private:
  Place place_;
  std::string cause_;
};

}  // namespace nostos
