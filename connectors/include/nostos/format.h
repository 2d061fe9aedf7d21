// How a format turns bytes into columns, and rows into bytes. It knows nothing of what carries the bytes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "nostos/options.h"
#include "nostos/text_style.h"
#include "nostos/values.h"

namespace nostos {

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
  /// The schema unites the columns of many files, so that one of them may lack some.
  bool mayLackColumns = false;
  /// The columns that `Decoded::spoil` takes, or nothing for none.
  ColumnSet mayBeBad{};
  /// If set, the plan drops the rows for which it is not true. Texts that it does not read may there be left empty, but
  /// must still be checked. See Evaluator.
  ExpressionPtr filter{};
  std::vector<std::size_t> filterColumns{};

  bool allowsBad(std::size_t column) const { return column < mayBeBad.size() && mayBeBad[column]; }
};

struct MalformedRecord {
  /// How many of the rows that it is handed over with came before it.
  std::size_t rowsBefore = 0;
  /// Its line, or its number among the messages.
  std::uint64_t position = 0;
  std::string text{};
  std::string reason{};
  /// Set if the record still gave a row, with a bad value in this column. Then it may be listed for several.
  std::optional<std::size_t> column{};
  bool isListedBefore = false;
};

/// The rows and malformed records in a stretch of input.
struct Decoded {
  explicit Decoded(const DecodeSettings& decodeSettings);

  /// Notes a malformed record after the rows so far, at the line that is next.
  void reject(std::string_view text, std::string reason);
  /// Rejects a record of which some values were already appended.
  void rejectPartRow(std::string_view text, std::string reason);
  /// Marks that column's value in the row that is next as bad, if that costs only the queries which read it. Otherwise
  /// it calls `rejectPartRow`, and returns false.
  bool spoil(std::size_t column, std::string_view text, std::string reason);
  /// Rejects a record after which there is no telling where the next one begins.
  void abandon(std::string_view text, std::string reason);
  /// Ends a row: each used column without a value gets null. It rejects the record if the time is one of them.
  bool finishRow(std::string_view text);
  bool stopped() const {
    return lostTrack || (settings->stopsAtMalformed && !malformed.empty() && !malformed.back().column);
  }
  void clear();

  const DecodeSettings* settings;
  /// By position in the schema. Those that are not used stay empty.
  std::vector<Column> columns;
  std::size_t rows = 0;
  /// Their positions count from 0 at the start of the stretch.
  std::vector<MalformedRecord> malformed;
  /// The lines or messages passed.
  std::uint64_t lines = 0;
  std::uint64_t nullMarkers = 0;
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

/// The start of a file, as UTF-8.
struct Sample {
  std::string name;
  /// Padded.
  Buffer<char> bytes{};
  bool isAll = false;

  std::string_view text() const { return {bytes.data(), bytes.size()}; }
};

/// A format shows a sample's values to this, and the engine works out the types and the time.
class Survey {
 public:
  /// The column's number. It is added unless one has that name, in any case or with `exactly` in this one.
  virtual std::size_t column(const std::string& name, bool exactly = false) = 0;
  /// A value whose type only its text can tell.
  virtual void seeText(std::size_t column, std::string_view text) = 0;
  /// A value whose type the format knows.
  virtual void seeType(std::size_t column, Type type) = 0;
  /// As far as the values so far tell.
  virtual std::optional<Type> typeOf(std::size_t column) const = 0;
  /// How texts are read, which the format may change.
  virtual ValueReader& values() = 0;

 protected:
  ~Survey() = default;
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual std::string contentType() const { return "text/plain; charset=utf-8"; }
  /// What a file or connection begins with.
  virtual std::string header() const { return {}; }
  /// Appends a row as a message of its own.
  virtual void appendMessage(const Batch& batch, std::size_t row, std::string& out) = 0;
  /// Appends a row as a part of a stream: by default, as a line.
  virtual void appendRecord(const Batch& batch, std::size_t row, std::string& out) {
    appendMessage(batch, row, out);
    out += '\n';
  }
  /// Any thread: one message from several of `appendMessage`. By default an array for JSON, and otherwise lines.
  virtual std::string join(std::span<const std::string_view> messages) const;
  /// Appends those rows as records, and notes where in `out` each ends.
  virtual void appendRecords(const Batch& batch, std::size_t begin, std::size_t end, std::string& out,
                             std::vector<std::size_t>& ends) {
    for (std::size_t row = begin; row < end; ++row) {
      appendRecord(batch, row, out);
      ends.push_back(out.size());
    }
  }
  virtual void persist(Archive& /*archive*/) {}
  /// Whether a row's bytes follow from that row alone, so that several encoders may share a batch.
  virtual bool isStateless() const { return false; }
};

using EncoderFactory = std::function<std::unique_ptr<Encoder>(const TextStyle&)>;

/// Rows as JSON objects. With a name, each begins with a `stream` member.
std::unique_ptr<Encoder> makeJsonEncoder(const StreamInfo& stream, const TextStyle& style,
                                         const std::string& name = {});

/// What `protocol` names. Any function may be unset, and each reads its own options.
struct FormatSpec {
  std::string name;
  std::string help;
  /// `encoding` and `skip` apply to it.
  bool isText = true;
  std::vector<ParameterSpec> sourceParameters{};
  std::vector<ParameterSpec> sinkParameters{};
  /// A source's settings where the plan has none, each as a name and a value.
  std::vector<std::pair<std::string, std::string>> defaults{};

  /// Whether a file for which the plan names no format is in this one. The sample is read on demand.
  std::function<bool(Options&, const std::function<const Sample&()>&)> recognizes{};
  /// Where the plan has no schema: the columns if the options tell them, or else a walk over a sample's values.
  std::function<Schema(Options&)> columns{};
  std::function<void(Options&, const Sample&, Survey&)> survey{};
  std::function<std::shared_ptr<const InputFormat>(Options&, const Schema&, const ValueReader&)> bindInput{};
  /// Whether its decoders call `Decoded::spoil`. Otherwise a source that queries share decodes every column.
  bool spoilsValues = false;
  /// With `intervals`, each row's start and end follow its columns.
  std::function<EncoderFactory(Options&, const StreamInfo&, bool intervals)> bindOutput{};
};

}  // namespace nostos
