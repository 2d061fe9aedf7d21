#pragma once

#include "nostos/format.h"

namespace nostos {

std::shared_ptr<const InputFormat> bindProtobufInput(Options& options, const Schema& schema, const ValueReader& values);
/// Matches the stream's columns to the fields of the message type that the options name.
EncoderFactory bindProtobufOutput(Options& options, const StreamInfo& stream, bool intervals);

}  // namespace nostos
