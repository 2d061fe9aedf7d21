#include "connectors/json/json_cells.h"

namespace nostos {

JsonCells::JsonCells(const StreamInfo& stream, const TextStyle& style) {
  for (const Field& field : stream.schema)
    encoders_.push_back(makeJsonEncoder({.schema = {{"", field.type}}, .unit = stream.unit}, style));
}

std::string_view JsonCells::value(const Batch& batch, std::size_t row, std::size_t column) {
  constexpr std::string_view kOpening = R"({"":)";
  object_.clear();
  encoders_[column]->appendMessage({.columns = {batch.columns[column]}, .starts = batch.starts}, row, object_);
  return std::string_view(object_).substr(kOpening.size(), object_.size() - kOpening.size() - 1);
}

std::string_view JsonCells::text(const Batch& batch, std::size_t row, std::size_t column) {
  if (batch.column(column).isNull(row)) return {};
  const std::string_view json = value(batch, row, column);
  return json.starts_with('"') ? json.substr(1, json.size() - 2) : json;
}

std::string jsonStringOf(std::string_view text) {
  Column column(Type::String);
  column.appendText(text);
  return std::string(
      JsonCells({.schema = {{"", Type::String}}}, {}).value({.columns = {share(std::move(column))}}, 0, 0));
}

}  // namespace nostos
