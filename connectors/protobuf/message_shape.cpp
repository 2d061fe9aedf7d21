#include "connectors/protobuf/message_shape.h"

#include <fmt/format.h>
#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "connectors/kit/input_limits.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

namespace pb = google::protobuf;

struct FirstError final : pb::compiler::MultiFileErrorCollector {
  std::string text;

  void AddError(const std::string& file, int line, int column, const std::string& message) override {
    if (!text.empty()) return;
    text = line < 0 ? fmt::format("{}: {}", file, message)
                    : fmt::format("{}:{}:{}: {}", file, line + 1, column + 1, message);
  }
};

/// libprotobuf's parser recurses once for each brace, and logs to standard error if a file names no syntax.
class CheckedSourceTree final : public pb::compiler::SourceTree {
 public:
  /// Imports are looked for beside the file, and in `root` or else the working directory.
  CheckedSourceTree(const std::filesystem::path& file, const std::string& root, const Call& call) : call_(call) {
    disk_.MapPath("", file.has_parent_path() ? file.parent_path().string() : ".");
    disk_.MapPath("", root.empty() ? "." : root);
  }

  pb::io::ZeroCopyInputStream* Open(const std::string& name) override {
    problem_ = "cannot read the file";
    if (!mayRead(name)) return nullptr;
    const std::unique_ptr<pb::io::ZeroCopyInputStream> file(disk_.Open(name));
    if (!file) return nullptr;
    std::string& text = texts_[name];
    text.clear();
    const void* data = nullptr;
    for (int size = 0; text.size() <= kMaxRecordBytes && file->Next(&data, &size);)
      text.append(static_cast<const char*>(data), size);
    problem_ = fmt::format("a .proto file may have {} MiB and nest {} deep", kMaxRecordBytes >> 20, kMaxNesting);
    return text.size() <= kMaxRecordBytes && prepare(text) ? streamOf(text) : nullptr;
  }
  std::string GetLastErrorMessage() override { return problem_; }

 private:
  struct Unheard final : pb::io::ErrorCollector {
    void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
  };

  bool mayRead(const std::string& name) {
    if (!call_.mayRead) return true;
    std::string path;
    // Other files may be the server's own, such as its token.
    return name.ends_with(".proto") && disk_.VirtualFileToDiskFile(name, &path) && call_.mayRead(path);
  }

  static pb::io::ZeroCopyInputStream* streamOf(const std::string& text) {
    return new pb::io::ArrayInputStream(text.data(), static_cast<int>(text.size()));
  }

  static bool prepare(std::string& text) {
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    std::string first;
    {
      const std::unique_ptr<pb::io::ZeroCopyInputStream> stream(streamOf(text));
      Unheard errors;
      pb::io::Tokenizer tokens(stream.get(), &errors);
      for (std::size_t depth = 0; tokens.Next();) {
        const std::string& token = tokens.current().text;
        if (first.empty()) first = token;
        if (token == "{" && ++depth > kMaxNesting) return false;
        if (token == "}" && depth > 0) --depth;
      }
    }
    if (first != "syntax") text.insert(0, "syntax=\"proto2\";");
    return true;
  }

  const Call& call_;
  pb::compiler::DiskSourceTree disk_;
  std::map<std::string, std::string> texts_;
  std::string problem_;
};

ProtoKind kindOf(const pb::FieldDescriptor& field, bool isUnnested,
                 const std::vector<const pb::Descriptor*>& enclosing) {
  using enum ProtoKind;
  constexpr std::array kByType{Other, Double,  Float, Int64,  UInt64, Int32,    Fixed64,  Fixed32, Bool,  String,
                               Other, Message, Bytes, UInt32, Enum,   SFixed32, SFixed64, SInt32,  SInt64};
  const ProtoKind kind = field.is_repeated() && !isUnnested ? Other : kByType[field.type()];
  if (kind != Message) return kind;
  if (field.message_type()->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP &&
      field.message_type()->field_count() == 2) {
    return Timestamp;
  }
  return enclosing.size() >= kMaxNesting || std::ranges::count(enclosing, field.message_type()) > 0 ? Other : Message;
}

void addFields(MessageShape& shape, std::vector<const pb::Descriptor*>& enclosing, const std::string& unnest,
               const Literal& at) {
  const std::size_t parent = shape.fields.size() - 1;
  std::map<int, const pb::FieldDescriptor*> byNumber;
  for (int i = 0; i < enclosing.back()->field_count(); ++i)
    byNumber[enclosing.back()->field(i)->number()] = enclosing.back()->field(i);
  for (const auto& [number, field] : byNumber) {
    if (shape.fields.size() > kMaxColumns)
      at.fail(fmt::format("{} has more than {} fields", shape.typeName, kMaxColumns));
    const std::string name = (parent == 0 ? "" : shape.fields[parent].name + ".") + field->name();
    const bool isUnnested = field->is_repeated() && shape.unnested == 0 && sameName(name, unnest);
    if (isUnnested) shape.unnested = shape.fields.size();
    ProtoField added{.name = name,
                     .number = static_cast<std::uint32_t>(number),
                     .kind = kindOf(*field, isUnnested, enclosing),
                     .hasPresence = field->has_presence(),
                     .isRequired = field->is_required(),
                     .oneof = field->real_containing_oneof() != nullptr ? field->real_containing_oneof()->index() : -1,
                     .parent = parent,
                     .end = shape.fields.size() + 1};
    for (int i = 0; added.kind == ProtoKind::Enum && i < field->enum_type()->value_count(); ++i) {
      added.enumNames.emplace(field->enum_type()->value(i)->number(), field->enum_type()->value(i)->name());
      added.isClosedEnum = field->file()->syntax() != pb::FileDescriptor::SYNTAX_PROTO3;
    }
    shape.fields.push_back(added);
    if (added.kind != ProtoKind::Message && added.kind != ProtoKind::Timestamp) continue;
    enclosing.push_back(field->message_type());
    addFields(shape, enclosing, unnest, at);
    enclosing.pop_back();
  }
  shape.fields[parent].end = shape.fields.size();
}

const pb::Descriptor& findType(const pb::FileDescriptor& file, Options& options) {
  if (options.find("type") == nullptr && file.message_type_count() == 1) return *file.message_type(0);
  const Literal& type = options.get("type");
  for (const std::string& name : {type.asString(), file.package() + "." + type.asString()}) {
    if (const pb::Descriptor* found = file.pool()->FindMessageTypeByName(name)) return *found;
  }
  std::vector<std::string> names;
  names.reserve(file.message_type_count());
  for (int i = 0; i < file.message_type_count(); ++i) names.push_back(file.message_type(i)->full_name());
  type.fail(unknownName("message type", type.asString(), names));
}

}  // namespace

MessageShape MessageShape::load(Options& options) {
  const Literal& proto = options.get("proto");
  const std::filesystem::path path = proto.asString();
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) proto.fail(fmt::format("there is no file {}", path.string()));
  CheckedSourceTree files(path, options.text("proto.root"), options.call());
  pb::DescriptorPoolDatabase wellKnownTypes(*pb::DescriptorPool::generated_pool());
  pb::compiler::SourceTreeDescriptorDatabase database(&files, &wellKnownTypes);
  FirstError error;
  database.RecordErrorsTo(&error);
  const pb::DescriptorPool pool(&database, database.GetValidationErrorCollector());
  const pb::FileDescriptor* file = pool.FindFileByName(path.filename());
  if (file == nullptr) proto.fail(excerpt(error.text, 400));
  std::vector enclosing{&findType(*file, options)};
  MessageShape shape{enclosing[0]->full_name(), {ProtoField{}}};
  const std::string unnest = options.text("unnest");
  addFields(shape, enclosing, unnest, proto);
  if (!unnest.empty() && shape.unnested == 0)
    options.get("unnest").fail(fmt::format("{} has no repeated field '{}'", shape.typeName, unnest));
  return shape;
}

WireType ProtoField::wireType() const {
  using enum ProtoKind;
  if (kind == Double || kind == Fixed64 || kind == SFixed64) return WireType::Fixed64;
  if (kind == Float || kind == Fixed32 || kind == SFixed32) return WireType::Fixed32;
  return kind >= String ? WireType::Delimited : WireType::Varint;
}

std::optional<Type> ProtoField::columnType() const {
  using enum ProtoKind;
  if (kind == Int32 || kind == SInt32 || kind == SFixed32) return Type::Integer;
  if (isWholeNumber()) return Type::Long;
  if (kind == Double || kind == Float) return Type::Double;
  if (kind == Bool) return Type::Boolean;
  if (kind == Timestamp) return Type::Timestamp;
  return kind == Message || kind == Other ? std::nullopt : std::optional(Type::String);
}

std::vector<std::size_t> MessageShape::childrenOf(std::size_t position) const {
  std::vector<std::size_t> children;
  for (std::size_t child = position + 1; child < fields[position].end; child = fields[child].end)
    children.push_back(child);
  return children;
}

Schema MessageShape::schema() const {
  Schema columns;
  for (const ProtoField& field : fields) {
    if (field.columnType() && fields[field.parent].kind != ProtoKind::Timestamp)
      columns.push_back({field.name, *field.columnType()});
  }
  return columns;
}

std::size_t MessageShape::find(std::string_view column, const Place& place) const {
  auto found = std::ranges::find(fields, column, &ProtoField::name);
  if (found == fields.end())
    found = std::ranges::find_if(fields, [&](const ProtoField& f) { return sameName(f.name, column); });
  if (found == fields.end()) {
    std::vector<std::string> names;
    for (const Field& field : schema()) names.push_back(field.name);
    throw PlanError(place, unknownName(typeName + " field", column, names));
  }
  if (!found->columnType()) {
    throw PlanError(
        place,
        fmt::format(
            "the field '{}' is repeated or a message, which no column can hold; 'unnest' gives a row for each element",
            found->name));
  }
  return found - fields.begin();
}

}  // namespace nostos
