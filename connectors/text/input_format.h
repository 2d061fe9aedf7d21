// From bytes to columns. A format knows nothing of what carries its bytes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/sources/order_policy.h"

namespace nostos {

class Options;

/// Decoders load whole words and vectors, so this many readable bytes must follow whatever they are given.
inline constexpr std::size_t kPadding = 64;

/// Zeroes the padding behind the bytes and returns them.
std::string_view padded(Buffer<char>& bytes);

struct DecodeSettings {
  Schema schema;
  ColumnSet used;
  /// The column that may not be null.
  std::optional<std::size_t> startColumn{};
  /// Whether a malformed record ends the input, so that decoding may stop there.
  bool stopsAtMalformed = true;
  /// Whether anything reads the text and reason of more than the first malformed record.
  bool describesMalformed = true;
};

/// The rows and malformed records in a stretch of input.
struct Decoded {
  explicit Decoded(const DecodeSettings& decodeSettings);

  /// Notes a malformed record after the rows so far, at the line that is next.
  void reject(std::string_view text, std::string reason);
  /// Rejects a record of which some values were already appended.
  void rejectPartRow(std::string_view text, std::string reason);
  /// Rejects a record after which there is no telling where the next one begins.
  void abandon(std::string_view text, std::string reason);
  bool stopped() const { return lostTrack || (settings->stopsAtMalformed && !malformed.empty()); }
  void clear();

  const DecodeSettings* settings;
  /// By position in the schema. Those that are not used stay empty.
  std::vector<Column> columns;
  std::size_t rows = 0;
  /// Their positions count from 0 at the start of the stretch.
  std::vector<MalformedRecord> malformed;
  /// The lines or messages passed.
  std::uint64_t lines = 0;
  bool lostTrack = false;
};

/// Any number of threads may use one at a time. The defaults suit a format of one record a line.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Decodes the records that begin before `stop` and returns the bytes that they take. Unless the input ends with
  /// these bytes (`last`), it leaves a record that may be incomplete.
  virtual std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const = 0;
  /// Decodes what a broker delivered as one message.
  virtual void decodeMessage(std::string_view bytes, Decoded& out) const { decode(bytes, bytes.size(), true, out); }
  /// The length of the complete records with which `bytes` begins.
  virtual std::size_t wholeRecords(std::string_view bytes) const;
  /// Where a record probably begins, in bytes from the middle of a file. It is never 0, and npos for nowhere.
  virtual std::size_t guessBoundary(std::string_view bytes) const;
  /// Whether the incomplete record in `bytes` is already known to be one that nothing can follow.
  virtual bool isBeyondRepair(std::string_view /*bytes*/) const { return false; }
};

/// What stands before the first record of a file or connection, and the decoder for the records after it.
struct Opening {
  /// Null if the input cannot be read at all, for the reason in `problem`.
  std::shared_ptr<const Decoder> decoder;
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  std::string problem{};
};

class InputFormat {
 public:
  virtual ~InputFormat() = default;

  /// Nothing if it needs more than `head` to tell, which never happens when that is all of the input (`last`).
  virtual std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const = 0;
};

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

}  // namespace nostos
