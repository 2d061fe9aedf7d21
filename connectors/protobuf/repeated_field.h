// Takes a message apart at a repeated field, for `unnest`.
#pragma once

#include "connectors/protobuf/message_shape.h"

namespace nostos {

struct SplitMessage {
  /// The message without the repeated field.
  std::string outer;
  /// For each element, a message that holds nothing else. Messages merge when they are put end to end, so `outer`
  /// followed by one of these is the message with just that element.
  std::vector<std::string> elements;
};

/// Nothing if the message is malformed.
std::optional<SplitMessage> splitAtUnnested(const MessageShape& shape, std::string_view message);

}  // namespace nostos
