#include "connectors/sources/stand_in.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connectors/sources/bound_source.h"
#include "connectors/sources/warm_up.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using SourceBinder = std::function<PlanNode(const Call&)>;

void eraseSetting(Call& call, std::string_view name) {
  std::erase_if(call.arguments, [&](const Argument& argument) { return sameName(argument.name, name); });
}

void replaceSetting(Call& call, const std::string& name, Literal value) {
  eraseSetting(call, name);
  call.arguments.push_back({name, call.place, std::move(value)});
}

Literal settingOf(const Call& call, std::string_view text) {
  Literal value{.place = call.place};
  value.text.appendReplacement(text, call.place);
  return value;
}

/// With the entries of `options` as parameters.
Call flattened(Call call) {
  const Literal* list = call.find("options");
  for (const Literal& entry : list != nullptr ? list->asList() : std::vector<Literal>()) {
    if (entry.items.size() == 2) call.arguments.push_back({entry.items[0].asString(), entry.place, entry.items[1]});
  }
  eraseSetting(call, "options");
  return call;
}

/// The line of a file that names the source's columns.
struct NamingLine {
  std::string text;
  std::set<std::string> names{};
};

std::optional<NamingLine> namingLineIn(const Sample& head, const SourceDescription& source) {
  constexpr std::size_t kLinesSearched = 20;
  std::size_t searched = 0;
  for (const absl::string_view text : absl::StrSplit(absl::string_view(head.bytes.data(), head.bytes.size()), '\n')) {
    if (++searched > kLinesSearched) break;
    NamingLine line{std::string(text)};
    std::erase(line.text, '"');
    if (line.text.starts_with("\xEF\xBB\xBF")) line.text.erase(0, 3);
    for (const absl::string_view field : absl::StrSplit(line.text, absl::ByAnyChar(",;\t|")))
      line.names.insert(absl::AsciiStrToLower(absl::StripAsciiWhitespace(field)));
    const auto isNamed = [&](const Field& field) { return line.names.contains(lowerCase(field.name)); };
    if (isNamed(source.schema[source.timeColumn().value_or(0)]) || std::ranges::count_if(source.schema, isNamed) > 1)
      return line;
  }
  return std::nullopt;
}

/// Builds the call of an ACCESS that gives the rows of a file with the columns of a source.
class FileCall {
 public:
  FileCall(const Call& original, const PlanNode& node, const Literal& path)
      : original_(flattened(original)),
        source_(dynamic_cast<const BoundSource&>(*node.source)),
        columns_(node.outputs[0].schema),
        path_(path),
        call_(original) {
    call_.kind = "ACCESS";
    call_.arguments = {{"filename", path.place, path}};
    call_.recall = nullptr;
    set("transport", "File");
  }

  PlanNode bind() {
    keep({"name", "source", "baseTimeUnit", "dateFormat", "timezone", "repeatedTime", "nullValues", "year", "onError"});
    chooseFormat();
    declareColumns();
    chooseOrder();
    if (source_.plan.skipsMalformed) set("onError", "skip");
    PlanNode node = call_.catalogue.findOperator("ACCESS", call_.place).bind(call_);
    auto& files = dynamic_cast<BoundSource&>(*node.source);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      for (const std::size_t port : {0, 1}) node.outputs[port].schema[column].isHidden = columns_[column].isHidden;
      if (header_ && !header_->names.contains(lowerCase(columns_[column].name))) files.lackedColumns.push_back(column);
    }
    files.plan.mayLackColumns = !files.lackedColumns.empty();
    files.plan.standsIn = true;
    return node;
  }

 private:
  const SourceDescription& description() const { return source_.plan.input.source; }
  void set(const std::string& name, std::string_view text) { replaceSetting(call_, name, settingOf(call_, text)); }

  void keep(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (const Literal* value = original_.find(name)) replaceSetting(call_, name, *value);
    }
  }

  void keepFormat() {
    set("protocol", source_.format->name);
    keep({"encoding", "skip"});
    for (const ParameterSpec& parameter : source_.format->sourceParameters) keep({parameter.name});
  }

  void chooseFormat() {
    const std::string& own = source_.format->name;
    const bool isCsv = own == "CSV" || own == "SimpleCSV";
    if (isPipe(path_.asString())) {
      // It can be looked at only once.
      if (own == "JSON" || own == "Influx" || (isCsv && !source_.files)) return set("infer", "true");
      return keepFormat();
    }
    const FileSamples samples = FileInput({.origin = path_.asString()}, call_).sample({});
    const Sample& head = samples.files[0].head;
    const std::string extension = extensionOf(head.name);
    const bool isJson = head.text().starts_with("{\"") || extension == "jsonl" || extension == "json";
    if (isJson && own != "JSON" && own != "Lines" && own != "Regex") return set("protocol", "JSON");
    if (!isJson) header_ = namingLineIn(head, description());
    if (!header_ && (isCsv || (extension != "csv" && extension != "tsv"))) return keepFormat();
    const Literal* delimiter = original_.find("delimiter");
    if (isCsv && (delimiter == nullptr || header_->text.find(delimiter->asString()) != std::string::npos)) keepFormat();
    if (call_.find("protocol") == nullptr) set("protocol", "CSV");
    eraseSetting(call_, "readFirstLine");
    set("header", "true");
  }

  void declareColumns() {
    Literal schema{.kind = Literal::Kind::List, .place = call_.place};
    for (const Field& field : columns_) {
      const std::string_view type =
          schema.items.size() == description().endColumn ? "EndTimestamp" : typeName(field.type);
      schema.items.push_back({.kind = Literal::Kind::List,
                              .place = call_.place,
                              .items = {settingOf(call_, field.name), settingOf(call_, type)}});
    }
    replaceSetting(call_, "schema", std::move(schema));
    const std::optional<std::size_t> time = description().timeColumn();
    set("time", time ? columns_[*time].name : "");
    if (description().dateColumn) keep({"time"});
  }

  /// A source with rules for the order keeps them. Any other takes an export, which may be in any order.
  void chooseOrder() {
    const std::vector<std::string> rules{"lateness", "strictlyIncreasing", "maxJump", "sort"};
    keep(rules);
    const bool hasRule =
        std::ranges::any_of(rules, [&](const std::string& name) { return call_.find(name) != nullptr; });
    if (!hasRule && description().startColumn && (!source_.files || description().followsClock())) set("sort", "true");
  }

  Call original_;
  const BoundSource& source_;
  const Schema& columns_;
  const Literal& path_;
  Call call_;
  std::optional<NamingLine> header_;
};

PlanNode bindStandIn(const Call& call, const Literal& path, const SourceBinder& bind) {
  Call swapped = flattened(call);
  const bool isInferred = swapped.find("filename") != nullptr && swapped.find("schema") == nullptr;
  if (!isInferred) return FileCall(call, bind(call), path).bind();
  replaceSetting(swapped, "filename", path);
  for (const char* name : {"follow", "reload", "idleTimeout"}) eraseSetting(swapped, name);
  return bind(swapped);
}

}  // namespace

std::vector<ParameterSpec> standInParameters() {
  using Role = ParameterSpec::Role;
  return {ParameterSpec::of(Role::FileRead, "standIn", "Files that are read in the source's place, as by `--input`."),
          ParameterSpec::of(Role::FileRead, "warm", "Files of history that are read first, as by `--warm`.")};
}

SourceBinder withStandIns(SourceBinder bind) {
  return [bind = std::move(bind)](const Call& call) {
    const Literal* standIn = call.find("standIn");
    const Literal* warm = call.find("warm");
    if (standIn == nullptr && warm == nullptr) return bind(call);
    Call plain = call;
    eraseSetting(plain, "standIn");
    eraseSetting(plain, "warm");
    PlanNode node = standIn != nullptr ? bindStandIn(plain, *standIn, bind) : bind(plain);
    if (warm == nullptr) return node;
    if (node.outputs[0].isTable) call.fail("a table has no time, and so no history to be warmed from");
    const PlanNode history = FileCall(plain, node, *warm).bind();
    node.files.insert(node.files.end(), history.files.begin(), history.files.end());
    dynamic_cast<BoundSource&>(*node.source).warmUp =
        std::make_shared<WarmUp>(std::static_pointer_cast<BoundSource>(history.source));
    return node;
  };
}

}  // namespace nostos
