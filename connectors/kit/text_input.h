// What the decoders of text share: lines, openings and the wording of problems.
#pragma once

#include <algorithm>

#include "nostos/format.h"

namespace nostos {

/// The length of the line break at `at`, or 0 if there is none.
inline std::size_t lineBreakAt(std::string_view bytes, std::size_t at) {
  if (at >= bytes.size() || (bytes[at] != '\n' && bytes[at] != '\r')) return 0;
  return bytes[at] == '\r' && at + 1 < bytes.size() && bytes[at + 1] == '\n' ? 2 : 1;
}
/// The position of the first CR or LF from `from` on, or else the size.
std::size_t findLineBreak(std::string_view bytes, std::size_t from);
/// Without a final CR unless the input ends there, because its LF may still come.
inline std::string_view withoutHalfLineBreak(std::string_view bytes, bool last) {
  return !last && bytes.ends_with('\r') ? bytes.substr(0, bytes.size() - 1) : bytes;
}

/// Takes off the zero byte and the schema's number that a schema registry's clients put first, and says whether they
/// were there. Neither JSON nor protobuf can begin with a zero.
inline bool dropRegistryPrefix(std::string_view& message) {
  constexpr std::size_t kPrefixBytes = 5;
  if (message.size() <= kPrefixBytes || message[0] != 0) return false;
  message.remove_prefix(kPrefixBytes);
  return true;
}

/// The start of a text format's input: past a byte-order mark, or a problem if that shows another encoding.
std::optional<Opening> openText(std::string_view head, bool last);

/// "column 'name': expected ..., found 'text'", followed by the hint if there is one.
std::string valueProblem(std::string_view column, std::string_view expected, std::string_view text,
                         std::string_view hint = {});
std::string missingTimeProblem(std::string_view column);
std::string overlongProblem();
std::string unnestedProblem();

/// "a Long (a whole number)", for messages.
std::string_view expectedOf(Type type);

/// Calls `visit(text)` for each line that begins before `stop`, while it returns true. Returns the bytes passed.
template <class Visit>
std::size_t forEachLine(std::string_view bytes, std::size_t stop, bool last, Visit visit) {
  bytes = withoutHalfLineBreak(bytes, last);
  std::size_t at = 0;
  for (bool more = true; more && at < std::min(stop, bytes.size());) {
    const std::size_t end = findLineBreak(bytes, at);
    if (end == bytes.size() && !last) break;
    more = visit(bytes.substr(at, end - at));
    at = end + lineBreakAt(bytes, end);
  }
  return at;
}

/// A sample's text after any byte-order mark. Throws DataError if it is no UTF-8 text.
std::string_view textOf(const Sample& sample);
/// Its first `most` lines that are not blank.
std::vector<std::string_view> firstLines(const Sample& sample, std::size_t most);
/// A file name's last extension in lower case, without that of a compression.
std::string extensionOf(std::string_view path);
/// Whether the rules of release 0.1 apply: with `inference=1`, or where the columns are declared.
bool infersAsReleased(Options& options);

/// A format of one record a line. Blank lines are passed over.
class LineDecoder : public Decoder {
 public:
  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override;

 protected:
  /// Appends the line's row, or rejects it.
  virtual void decodeLine(std::string_view line, Decoded& out) const = 0;
};

/// A format of text in which nothing stands before the first record.
std::shared_ptr<const InputFormat> makeTextFormat(
    std::function<std::shared_ptr<const Decoder>(const DecodeSettings&)> makeDecoder);

}  // namespace nostos
