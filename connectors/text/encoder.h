// From rows to bytes. A format knows nothing of what carries its bytes.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/endpoints.h"

namespace nostos {

class Options;

class Encoder {
 public:
  virtual ~Encoder() = default;

  /// What a file or connection begins with.
  virtual std::string header() const { return {}; }
  /// Appends a row as a message of its own.
  virtual void appendMessage(const Batch& batch, std::size_t row, std::string& out) = 0;
  /// Appends a row as a part of a stream: by default, as a line.
  virtual void appendRecord(const Batch& batch, std::size_t row, std::string& out) {
    appendMessage(batch, row, out);
    out += '\n';
  }
  virtual void persist(Archive& /*archive*/) {}
};

using EncoderFactory = std::function<std::unique_ptr<Encoder>(const TextStyle&)>;

struct CsvStyle {
  char delimiter = ',';
  bool header = true;
};

std::unique_ptr<Encoder> makeCsvEncoder(const StreamInfo& stream, const TextStyle& style, const CsvStyle& csv = {});
/// With a name, each object begins with a `stream` member.
std::unique_ptr<Encoder> makeJsonEncoder(const StreamInfo& stream, const TextStyle& style,
                                         const std::string& name = {});
/// With a name, for rows among those of other streams, each line begins with it and labels its values.
std::unique_ptr<Encoder> makeTableEncoder(const StreamInfo& stream, const TextStyle& style,
                                          const std::string& name = {});
/// Matches the stream's columns to the fields of the message type that the options name.
EncoderFactory bindProtobufOutput(Options& options, const StreamInfo& stream, bool intervals);

}  // namespace nostos
