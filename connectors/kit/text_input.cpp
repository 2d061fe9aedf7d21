#include "connectors/kit/text_input.h"

#include <fmt/format.h>

#include <array>

#include "connectors/kit/input_limits.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// The name of a format that we do not read, by the bytes that it begins with.
std::string_view foreignFormatOf(std::string_view head) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kMarks{
      {{"PAR1\x15", "a Parquet file"},
       {"PK\x03\x04", "a zip archive or a workbook such as xlsx"},
       {"\xd0\xcf\x11\xe0", "an xls workbook"},
       {"SQLite format 3\0"sv, "an SQLite database"},
       {"ARROW1\0"sv, "an Arrow file"},
       {"Obj\x01", "an Avro file"},
       {"ORC\x11", "an ORC file"},
       {"\x89HDF", "an HDF5 file"},
       {"%PDF-", "a PDF document"},
       {"BZh91AY", "a bzip2 file"},
       {"\xfd"
        "7zXZ",
        "an xz file"},
       {"7z\xbc\xaf", "a 7z archive"},
       {"\x04\x22\x4d\x18", "an LZ4 file"}}};
  for (const auto& [mark, name] : kMarks) {
    if (head.starts_with(mark)) return name;
  }
  return {};
}

class PlainTextFormat final : public InputFormat {
 public:
  explicit PlainTextFormat(std::function<std::shared_ptr<const Decoder>(const DecodeSettings&)> makeDecoder)
      : makeDecoder_(std::move(makeDecoder)) {}

  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override {
    std::optional<Opening> opening = openText(head, last);
    if (opening && opening->problem.empty()) opening->decoder = makeDecoder_(settings);
    return opening;
  }

 private:
  std::function<std::shared_ptr<const Decoder>(const DecodeSettings&)> makeDecoder_;
};

}  // namespace

std::string_view padded(Buffer<char>& bytes) {
  bytes.reserve(bytes.size() + kPadding);
  std::memset(bytes.end(), 0, kPadding);
  return {bytes.data(), bytes.size()};
}

std::size_t findLineBreak(std::string_view bytes, std::size_t from) {
  // In steps, so that a file with only one of the two kinds is not searched to its end for the other on every line.
  constexpr std::size_t kStep = 512;
  for (; from < bytes.size(); from += kStep) {
    const std::string_view step = bytes.substr(from, kStep);
    const std::size_t feed = step.find('\n');
    const std::size_t found = std::min(feed, step.substr(0, feed).find('\r'));
    if (found != std::string_view::npos) return from + found;
  }
  return bytes.size();
}

std::size_t Decoder::wholeRecords(std::string_view bytes) const {
  std::size_t length = withoutHalfLineBreak(bytes, false).size();
  while (length > 0 && bytes[length - 1] != '\n' && bytes[length - 1] != '\r') --length;
  return length;
}

std::size_t Decoder::guessBoundary(std::string_view bytes) const {
  const std::size_t found = findLineBreak(bytes, 0);
  return found == bytes.size() ? std::string_view::npos : found + lineBreakAt(bytes, found);
}

std::optional<Opening> openText(std::string_view head, bool last) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  if (head.starts_with(kMark)) return Opening{.bytes = kMark.size()};
  if (!last && (kMark.starts_with(head) || head == "\xff" || head == "\xfe")) return std::nullopt;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return Opening{.problem = "this is not UTF-8 text; set encoding, probably to 'UTF-16'"};
  }
  if (const std::string_view foreign = foreignFormatOf(head); !foreign.empty()) {
    return Opening{
        .problem = fmt::format("this is {}, which Nostos does not read; save or unpack it as CSV or JSON", foreign)};
  }
  return Opening{};
}

std::string_view textOf(const Sample& sample) {
  const Opening opening = openText(sample.text(), true).value();
  if (!opening.problem.empty()) throw DataError(fmt::format("{}:1: {}", sample.name, opening.problem));
  return sample.text().substr(opening.bytes);
}

std::vector<std::string_view> firstLines(const Sample& sample, std::size_t most) {
  std::vector<std::string_view> lines;
  forEachLine(textOf(sample), SIZE_MAX, sample.isAll, [&](std::string_view line) {
    if (!trimmed(line).empty()) lines.push_back(line);
    return lines.size() < most;
  });
  return lines;
}

std::string extensionOf(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') return {};
  std::string extension = lowerCase(path.substr(dot + 1));
  return extension == "gz" || extension == "zst" ? extensionOf(path.substr(0, dot)) : extension;
}

bool infersAsReleased(Options& options) {
  return options.integer("inference", 2, 1, 2) == 1 || options.isGiven("schema");
}

std::size_t LineDecoder::decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const {
  return forEachLine(bytes, stop, last, [&](std::string_view line) {
    if (line.size() > kMaxRecordBytes) {
      out.reject(line, overlongProblem());
    } else if (!trimmed(line).empty()) {
      decodeLine(line, out);
    }
    ++out.lines;
    return !out.stopped();
  });
}

std::shared_ptr<const InputFormat> makeTextFormat(
    std::function<std::shared_ptr<const Decoder>(const DecodeSettings&)> makeDecoder) {
  return std::make_shared<PlainTextFormat>(std::move(makeDecoder));
}

std::string valueProblem(std::string_view column, std::string_view expected, std::string_view text,
                         std::string_view hint) {
  return fmt::format("column '{}': expected {}, found '{}'{}{}", excerpt(column), expected, excerpt(text),
                     hint.empty() ? "" : "; ", hint);
}

std::string missingTimeProblem(std::string_view column) {
  return fmt::format(
      "column '{}': expected the row's time, found nothing; onError='skip' drops such rows, and time='' reads a table",
      excerpt(column));
}

std::string unnestedProblem() {
  return fmt::format("'unnest' would repeat this record's outer members to more than {} MiB", kMaxUnnestedBytes >> 20);
}

std::string overlongProblem() {
  return fmt::format("the record is longer than the limit of {} MiB", kMaxRecordBytes >> 20);
}

}  // namespace nostos
