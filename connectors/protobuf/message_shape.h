// A message type as a flat list of fields, so that only one file needs libprotobuf.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/protobuf/wire.h"
#include "nostos/call.h"

namespace nostos {

class Options;

enum class ProtoKind : std::uint8_t {
  Double,
  Float,
  Int32,
  Int64,
  UInt32,
  UInt64,
  SInt32,
  SInt64,
  Fixed32,
  Fixed64,
  SFixed32,
  SFixed64,
  Bool,
  Enum,
  String,
  Bytes,
  /// google.protobuf.Timestamp, whose seconds and nanos are the next two fields.
  Timestamp,
  Message,
  /// Repeated, a group, or a message within one of its own type: nothing that a column can hold.
  Other,
};

struct ProtoField {
  /// Dotted, from the outermost message.
  std::string name{};
  std::uint32_t number = 0;
  ProtoKind kind = ProtoKind::Message;
  bool hasPresence = false;
  bool isRequired = false;
  /// Its oneof's position within its message, or -1.
  int oneof = -1;
  std::size_t parent = 0;
  /// The position after the last field that is nested in this one.
  std::size_t end = 0;
  std::map<std::int64_t, std::string> enumNames{};
  /// A number without a name is then as if the field had not been sent.
  bool isClosedEnum = false;

  WireType wireType() const;
  /// The type that holds its values, if any does.
  std::optional<Type> columnType() const;
  bool isUnsigned64() const { return kind == ProtoKind::UInt64 || kind == ProtoKind::Fixed64; }
  bool isWholeNumber() const { return kind >= ProtoKind::Int32 && kind <= ProtoKind::SFixed64; }
};

struct MessageShape {
  std::string typeName;
  /// The message itself, then its fields by number, each followed by those nested in it.
  std::vector<ProtoField> fields;
  /// The position of the repeated field that `unnest` names, which is described as one of its elements. Or zero.
  std::size_t unnested = 0;

  /// Reads the options `proto` and `type`, and the file.
  static MessageShape load(Options& options);

  /// The fields that are directly in the one at `position`.
  std::vector<std::size_t> childrenOf(std::size_t position) const;
  /// A column for every field that can be one.
  Schema schema() const;
  /// The position of the field for a column, or else a PlanError at `place`.
  std::size_t find(std::string_view column, const Place& place) const;
};

}  // namespace nostos
