#include <fmt/format.h>

#include <algorithm>

#include "connectors/kit/input_limits.h"
#include "nostos/error.h"
#include "nostos/text.h"
#include "plans/engine/arrow_columns.h"

namespace nostos {
namespace {

void addArrowColumns(const ArrowSchema& parent, const ArrowColumn& above, std::vector<ArrowColumn>& columns) {
  if (above.path.size() == kMaxNesting) throw DataError(fmt::format("structs may nest {} deep", kMaxNesting));
  for (std::int64_t i = 0; i < parent.n_children; ++i) {
    const ArrowSchema& child = *parent.children[i];
    ArrowColumn column = above;
    column.names.emplace_back(child.name != nullptr ? child.name : "");
    column.path.push_back(i);
    column.format = (child.dictionary != nullptr ? *child.dictionary : child).format;
    if (child.dictionary != nullptr) column.indexFormat = child.format;
    if (std::string_view(child.format) == "+s") {
      addArrowColumns(child, column, columns);
    } else {
      columns.push_back(std::move(column));
    }
  }
}

}  // namespace

std::string ArrowColumn::name() const { return fmt::format("{}", fmt::join(names, ".")); }

std::optional<Type> ArrowColumn::type() const {
  if (format == "b") return Type::Boolean;
  if (format.size() == 1 && std::string_view("cCsSiIlL").find(format) != std::string_view::npos) return Type::Long;
  if (isDuration()) return Type::Long;
  if (format == "f" || format == "g" || format.starts_with("d:")) return Type::Double;
  if (format == "u" || format == "U" || format == "vu" || format == "n") return Type::String;
  if (format.starts_with("ts") || format.starts_with("td")) return Type::Timestamp;
  return std::nullopt;
}

std::vector<ArrowColumn> arrowColumnsOf(const ArrowSchema& schema) {
  if (schema.release == nullptr) throw UsageError("the Arrow structure has been released");
  if (std::string_view(schema.format) != "+s")
    throw DataError("expected an Arrow struct array, such as an exported record batch");
  std::vector<ArrowColumn> columns;
  addArrowColumns(schema, {}, columns);
  return columns;
}

const ArrowColumn& arrowColumnNamed(const std::vector<ArrowColumn>& columns, const std::string& name) {
  auto found = std::ranges::find(columns, name, &ArrowColumn::name);
  if (found == columns.end())
    found = std::ranges::find_if(columns, [&](const ArrowColumn& column) { return sameName(column.name(), name); });
  if (found != columns.end()) return *found;
  std::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), &ArrowColumn::name);
  throw DataError(unknownName("Arrow column", name, names));
}

std::vector<ColumnPtr> importArrow(const ArrowSchema& schema, const ArrowArray& array, const Schema& wanted,
                                   Duration unit) {
  const std::vector<ArrowColumn> offered = arrowColumnsOf(schema);
  std::vector<ColumnPtr> columns;
  for (const Field& field : wanted)
    columns.push_back(share(arrowColumnNamed(offered, field.name).read(array, 0, array.length, field.type, unit)));
  return columns;
}

}  // namespace nostos
