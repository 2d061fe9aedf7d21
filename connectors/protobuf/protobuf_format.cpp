#include "connectors/protobuf/protobuf_format.h"

#include "connectors/builtin_connectors.h"
#include "connectors/protobuf/message_shape.h"

namespace nostos {

FormatSpec protobufFormat() {
  const ParameterSpec proto = ParameterSpec::of(ParameterSpec::Role::FileRead, "proto", "Protobuf: the .proto file.");
  const ParameterSpec type{"type", "name", "Protobuf: the message type, unless the file has only one."};
  return {.name = "Protobuf",
          .help = "Messages of a type in a .proto file, in files and connections each after its length.",
          .isText = false,
          .sourceParameters = {proto,
                               type,
                               {"unnest", "name", "Protobuf: a repeated field, each element of which gives a row."}},
          .sinkParameters = {proto, type},
          .recognizes = [](Options& options, const auto& /*sample*/) { return options.isGiven("proto"); },
          .columns = [](Options& options) { return MessageShape::load(options).schema(); },
          .bindInput = bindProtobufInput,
          .spoilsValues = true,
          .bindOutput = bindProtobufOutput};
}

}  // namespace nostos
