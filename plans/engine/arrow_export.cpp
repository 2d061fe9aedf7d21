#include <algorithm>

#include "nostos/arrow.h"

namespace nostos {
namespace {

/// What one structure owns. A consumer may move a child out and keep it longer, so each has its own.
template <class Structure>
struct Owned {
  std::vector<Structure> children;
  std::vector<Structure*> pointers;

  void makeChildren(Structure& parent, std::size_t count) {
    children.resize(count);
    for (Structure& child : children) pointers.push_back(&child);
    parent.n_children = static_cast<std::int64_t>(count);
    parent.children = pointers.data();
  }
  ~Owned() {
    for (Structure& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }
};

struct SchemaData : Owned<ArrowSchema> {
  std::string name;
};

struct ArrayData : Owned<ArrowArray> {
  std::shared_ptr<const void> values;
  std::vector<std::uint8_t> validity;
  std::vector<std::uint8_t> booleans;
  std::vector<std::int64_t> offsets;
  std::vector<const void*> buffers;
};

template <class Data, class Structure>
Data& own(Structure& structure) {
  auto* data = new Data();
  structure = {};
  structure.private_data = data;
  structure.release = [](Structure* released) {
    delete static_cast<Data*>(released->private_data);
    released->release = nullptr;
  };
  return *data;
}

SchemaData& describe(ArrowSchema& schema, const char* format, std::string name) {
  auto& data = own<SchemaData>(schema);
  data.name = std::move(name);
  schema.format = format;
  schema.name = data.name.c_str();
  return data;
}

const char* formatOf(Type type) {
  switch (type) {
    case Type::Boolean: return "b";
    case Type::Double: return "g";
    case Type::String: return "U";
    case Type::Timestamp: return "tsn:UTC";
    default: return "l";
  }
}

template <class Test>
std::vector<std::uint8_t> bitmapOf(std::size_t rows, Test isSet) {
  std::vector<std::uint8_t> bits((rows + 7) / 8);
  for (std::size_t row = 0; row < rows; ++row) bits[row / 8] |= (isSet(row) ? 1U : 0U) << (row % 8);
  return bits;
}

void exportColumn(const ColumnPtr& values, ArrowArray& array) {
  const Column& column = *values;
  auto& data = own<ArrayData>(array);
  data.values = values;
  array.length = static_cast<std::int64_t>(column.size());
  array.null_count = std::ranges::count(column.nulls, 1);
  if (array.null_count > 0)
    data.validity = bitmapOf(column.size(), [&](std::size_t row) { return !column.isNull(row); });
  data.buffers = {data.validity.data(), column.words.data()};
  if (column.type == Type::Boolean) {
    data.booleans = bitmapOf(column.size(), [&](std::size_t row) { return column.integer(row) != 0; });
    data.buffers[1] = data.booleans.data();
  } else if (column.type == Type::String) {
    data.offsets.push_back(0);
    data.offsets.insert(data.offsets.end(), column.words.begin(), column.words.end());
    data.buffers = {data.validity.data(), data.offsets.data(), column.chars.empty() ? "" : column.chars.data()};
  }
  array.n_buffers = std::ssize(data.buffers);
  array.buffers = data.buffers.data();
}

ColumnPtr bounds(const Rows& rows, Time (Rows::*bound)(std::size_t) const) {
  Column times(Type::Timestamp);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Time time = (rows.*bound)(row);
    isInstant(time) ? times.appendInteger(time) : times.appendNull();
  }
  return share(std::move(times));
}

}  // namespace

void exportArrow(const Rows& rows, ArrowSchema* schema, ArrowArray* array) {
  const auto kept = std::make_shared<const Rows>(rows);
  std::vector<std::string> names = columnHeaders(rows.schema());
  std::vector<ColumnPtr> columns;
  columns.reserve(names.size() + 2);
  for (std::size_t i = 0; i < names.size(); ++i) columns.emplace_back(kept, &kept->column(i));
  if (rows.hasEnds()) {
    names.insert(names.end(), {"valid_from", "valid_to"});
    columns.insert(columns.end(), {bounds(rows, &Rows::start), bounds(rows, &Rows::end)});
  }

  describe(*schema, "+s", rows.stream()).makeChildren(*schema, columns.size());
  auto& data = own<ArrayData>(*array);
  data.makeChildren(*array, columns.size());
  data.buffers = {nullptr};
  array->length = static_cast<std::int64_t>(rows.size());
  array->n_buffers = 1;
  array->buffers = data.buffers.data();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    describe(*schema->children[i], formatOf(columns[i]->type), names[i]);
    schema->children[i]->flags = ARROW_FLAG_NULLABLE;
    exportColumn(columns[i], *array->children[i]);
  }
}

}  // namespace nostos
