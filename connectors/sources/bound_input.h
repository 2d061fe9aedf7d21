// A format, set up to decode a source's columns.
#pragma once

#include "connectors/sources/source_description.h"
#include "nostos/format.h"

namespace nostos {

struct BoundInput {
  SourceDescription source;
  std::shared_ptr<const InputFormat> format;
  TimeReader times;
};

/// `inferred` serves if the options have no schema.
BoundInput bindInput(const FormatSpec& format, Options& options, const Schema& inferred, const Schema& added = {});
/// The format alone, which passes over the lines that `skip` names.
std::shared_ptr<const InputFormat> bindDecoding(const FormatSpec& format, Options& options, const Schema& schema,
                                                const ValueReader& values);
/// The length of the lines that `skip` names, or npos if the text ends within them.
std::size_t skippedLength(std::string_view text, std::uint64_t lines);
std::uint64_t skipOption(Options& options, const FormatSpec& format);

}  // namespace nostos
