// libprotobuf is the reference for what a message holds.
#include <absl/strings/str_split.h>
#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/dynamic_message.h>

#include <random>

#include "connectors/protobuf/wire.h"
#include "tests/io/support.h"

namespace nostos {
namespace {

namespace pb = google::protobuf;
using ProtoMember = pb::FieldDescriptor;

constexpr std::string_view kFields = R"(
  enum Mode { OFF = 0; ON = 1; }
  message Inner { L sint32 a = 1; L string s = 2; }
  message Row {
    L double d = 1; L float f = 2; L int32 i = 3; L int64 l = 4; L uint32 u = 5; L sint64 z = 6; L fixed32 x = 7;
    L sfixed32 y = 8; L sfixed64 w = 9; L bool b = 10; L string s = 11; L Mode mode = 12; L Inner inner = 13;
    oneof choice { int32 one = 14; Inner other = 15; }
    repeated int32 many = 16; optional uint64 far = 3000;
  })";

class Protobuf : public testing::TestWithParam<int> {
 protected:
  Protobuf() {
    std::string text = fmt::format("syntax = \"proto{}\";{}", GetParam(), kFields);
    for (std::size_t at = 0; (at = text.find(" L ")) != std::string::npos;)
      text.replace(at, 3, GetParam() == 2 ? " optional " : " ");
    parameters_ = fmt::format("proto='{}', type='Row'", writeFile("row.proto", text));
    files_.MapPath("", scratchPath(""));
    prototype_ = factory_.GetPrototype(importer_.Import("row.proto")->FindMessageTypeByName("Row"));
  }

  /// `shape` decides which fields are set and `values` what they hold, so that layouts recur with other values.
  static void fill(pb::Message& message, std::mt19937& shape, std::mt19937_64& values) {
    const pb::Reflection& with = *message.GetReflection();
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const ProtoMember* field = message.GetDescriptor()->field(i);
      if (shape() % 3 == 0) continue;
      const auto number = static_cast<std::int64_t>(values()) >> (shape() % 8 * 8 + values() % 2);
      const auto small = static_cast<std::int32_t>(number);
      switch (field->cpp_type()) {
        case ProtoMember::CPPTYPE_INT32:
          field->is_repeated() ? with.AddInt32(&message, field, small) : with.SetInt32(&message, field, small);
          break;
        case ProtoMember::CPPTYPE_INT64: with.SetInt64(&message, field, number); break;
        case ProtoMember::CPPTYPE_UINT32: with.SetUInt32(&message, field, small); break;
        case ProtoMember::CPPTYPE_UINT64: with.SetUInt64(&message, field, number & INT64_MAX); break;
        case ProtoMember::CPPTYPE_DOUBLE: with.SetDouble(&message, field, small / 7.0); break;
        case ProtoMember::CPPTYPE_FLOAT: with.SetFloat(&message, field, static_cast<float>(small) / 7); break;
        case ProtoMember::CPPTYPE_BOOL: with.SetBool(&message, field, number % 2 != 0); break;
        case ProtoMember::CPPTYPE_ENUM: with.SetEnumValue(&message, field, small & 1); break;
        case ProtoMember::CPPTYPE_STRING: with.SetString(&message, field, std::string(values() % 2, 'x')); break;
        default: fill(*with.MutableMessage(&message, field), shape, values);
      }
    }
  }

  static std::string valueOf(const pb::Message& message, const ProtoMember* field) {
    const pb::Reflection& with = *message.GetReflection();
    switch (field->cpp_type()) {
      case ProtoMember::CPPTYPE_INT32: return fmt::to_string(with.GetInt32(message, field));
      case ProtoMember::CPPTYPE_INT64: return fmt::to_string(with.GetInt64(message, field));
      case ProtoMember::CPPTYPE_UINT32: return fmt::to_string(with.GetUInt32(message, field));
      case ProtoMember::CPPTYPE_UINT64: return fmt::to_string(with.GetUInt64(message, field));
      case ProtoMember::CPPTYPE_DOUBLE: return fmt::to_string(with.GetDouble(message, field));
      case ProtoMember::CPPTYPE_FLOAT: return fmt::to_string(static_cast<double>(with.GetFloat(message, field)));
      case ProtoMember::CPPTYPE_BOOL: return with.GetBool(message, field) ? "1" : "0";
      case ProtoMember::CPPTYPE_ENUM: return "<" + with.GetEnum(message, field)->name() + ">";
      default: return "<" + with.GetString(message, field) + ">";
    }
  }

  static std::string describe(const pb::Message& message, bool present) {
    std::string text;
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const ProtoMember* field = message.GetDescriptor()->field(i);
      if (field->is_repeated()) continue;
      const bool has = present && (!field->has_presence() || message.GetReflection()->HasField(message, field));
      text += field->message_type() != nullptr ? describe(message.GetReflection()->GetMessage(message, field), has)
                                               : " " + (has ? valueOf(message, field) : "null");
    }
    return text;
  }

  /// Some are two messages run together, which protobuf reads as one merged into the other.
  std::string randomMessages(int count, Lines& expected, bool steady = false) const {
    std::mt19937_64 values(GetParam());
    const std::unique_ptr<pb::Message> message(prototype_->New());
    std::string file;
    for (int row = 0; row < count; ++row) {
      std::mt19937 shape(row / 40);
      std::string bytes;
      for (int part = 0; part <= row / 40 % 2; ++part) {
        message->Clear();
        std::mt19937_64 same(row / 10);
        fill(*message, shape, steady ? same : values);
        if (steady) message->GetReflection()->SetDouble(message.get(), message->GetDescriptor()->field(0), row + 1);
        bytes += message->SerializeAsString();
      }
      if (row % 7 == 0) appendNumberField(bytes, 99, WireType::Fixed32, 7);
      if (GetParam() == 2 && !steady) appendNumberField(bytes, 12, WireType::Varint, values() % 3);
      EXPECT_TRUE(message->ParseFromString(bytes));
      expected.push_back("-:" + describe(*message, true));
      appendDelimited(file, bytes);
    }
    return file;
  }

  std::string parameters_;
  pb::compiler::DiskSourceTree files_;
  pb::compiler::Importer importer_{&files_, nullptr};
  pb::DynamicMessageFactory factory_;
  const pb::Message* prototype_;
};

TEST_P(Protobuf, DecodesAsTheLibraryDoes) {
  Lines expected;
  const std::string file = randomMessages(12'000, expected);
  ASSERT_GT(file.size(), std::size_t{1} << 20);
  const Recording read = readBytes(file, parameters_, "Protobuf");
  ASSERT_EQ(read.rows().size(), expected.size()) << read.error;
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(read.rows()[i], expected[i]) << i;
}

TEST_P(Protobuf, RunsOfNumbersDecodeAsTheLibraryDoes) {
  Lines expected;
  const std::string file = randomMessages(4000, expected, true);
  const Recording read =
      readBytes(file, parameters_ + ", schema=[['d','Double'],['i','Long'],['x','Long'],['b','Boolean']]", "Protobuf");
  ASSERT_EQ(read.rows().size(), expected.size()) << read.error;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Lines all = absl::StrSplit(expected[i], ' ');
    ASSERT_EQ(read.rows()[i], fmt::format("-: {} {} {} {}", all[1], all[3], all[7], all[10])) << i;
  }
}

TEST_P(Protobuf, EncodesWhatTheLibraryReads) {
  Lines expected;
  const std::string input = writeFile("rows.pb", randomMessages(400, expected));
  runPlan(fmt::format("out = SENDER({{{0}, filename='{1}'}}, ACCESS({{{0}, filename='{2}'}}))",
                      "transport='File', protocol='Protobuf', " + parameters_, scratchPath("out.pb"), input));
  const std::string written = readFile(scratchPath("out.pb"));
  const std::unique_ptr<pb::Message> message(prototype_->New());
  Lines found;
  std::uint64_t length = 0;
  for (std::size_t at = 0; readVarint(written.data(), at, written.size(), length); at += length) {
    ASSERT_TRUE(message->ParseFromString(written.substr(at, length)));
    found.push_back("-:" + describe(*message, true));
  }
  EXPECT_EQ(found, expected);
}

TEST_P(Protobuf, BadFramesAndMessagesAreNamed) {
  const auto error = [&](const std::string& bytes) {
    return readBytes("\x02\x18\x01" + bytes, parameters_, "Protobuf").error;
  };
  EXPECT_THAT(error("\x05\x18"), HasSubstr("in:2: the message is truncated"));
  EXPECT_THAT(error("\xff\xff\xff\xff\x7f"), HasSubstr("limit"));
  EXPECT_THAT(error("\x02\x5a\x09"), HasSubstr("no valid field"));
  EXPECT_THAT(error("\x02\x08\x01"), HasSubstr("another type"));
  EXPECT_THAT(error("\x7f" + std::string(127, '\x1b')), HasSubstr("no valid field"));
}

TEST_P(Protobuf, DamagedBytesAreCountedOrRefused) {
  Lines expected;
  const std::string file = randomMessages(60, expected);
  std::mt19937 random(5);
  for (int round = 0; round < 100; ++round) {
    std::string damaged = file;
    const std::size_t place = file.size() / 2 + random() % (file.size() / 2);
    damaged[place] = static_cast<char>(random());
    const Recording read = readBytes(damaged, "onError='skip', " + parameters_, "Protobuf");
    ASSERT_GE(read.rows().size(), 10);
    ASSERT_EQ(read.rows()[9], expected[9]);
    ASSERT_EQ(read.counts.malformed, read.ports[2].size());
  }
}

INSTANTIATE_TEST_SUITE_P(Syntax, Protobuf, testing::Values(2, 3));

TEST(ProtoFile, ASinkRefusesWhatAReaderWouldGetWrong) {
  const std::string proto =
      writeFile("pick.proto", "message M { optional float f = 1; oneof o { int64 a = 2; int64 b = 3; } }");
  const auto write = [&](const char* row) {
    runPlan(
        fmt::format("out = SENDER({{transport='File', protocol='Protobuf', proto='{}', filename='{}'}}, "
                    "CSVFILESOURCE({{filename='{}', schema=[['f','Double'],['a','Long'],['b','Long']]}}))",
                    proto, scratchPath("pick.bin"), writeFile("pick.csv", row)));
  };
  EXPECT_NO_THROW(write("3.4028235e38,1,\nInfinity,,2\n"));
  EXPECT_THAT([&] { write("1e300,1,\n"); }, testing::ThrowsMessage<DataError>(HasSubstr("cannot hold 1e+300")));
  EXPECT_THAT([&] { write("1,1,2\n"); }, testing::ThrowsMessage<DataError>(HasSubstr("one oneof")));
}

TEST(ProtoFile, WellKnownTimestampsAreTimes) {
  const std::string proto = writeFile("time.proto", R"(import "google/protobuf/timestamp.proto";
    message Tick { optional google.protobuf.Timestamp at = 1; optional bytes raw = 2; optional Tick next = 3; })");
  EXPECT_THAT(readBytes("\x07\x0a\x02\x08\x02\x12\x01\xff", "time='at', proto='" + proto + "'", "Protobuf").rows(),
              ElementsAre("2000: </w==>"));
  const auto error = [](const std::string& more) {
    return planError("s = ACCESS({transport='File', protocol='Protobuf', filename='f', " + more + "})");
  };
  EXPECT_THAT(error("proto='" + proto + "', type='Tock'"), HasSubstr("did you mean 'Tick'"));
  EXPECT_THAT(error("proto='" + proto + "', schema=[['raw','Long']]"), HasSubstr("cannot be read as a Long"));
  EXPECT_THAT(error("proto='" + writeFile("bad.proto", "message A {\n optional x; }") + "'"),
              HasSubstr("bad.proto:2:"));
}

}  // namespace
}  // namespace nostos
