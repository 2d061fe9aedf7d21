#include <fmt/format.h>

#include <algorithm>

#include "nostos/arrow.h"
#include "nostos/error.h"
#include "operators/catalogue/names.h"

namespace nostos {
namespace {

bool bitAt(const void* bits, std::int64_t index) {
  return (static_cast<const std::uint8_t*>(bits)[index / 8] >> (index % 8) & 1U) != 0;
}

bool isNullAt(const ArrowArray& array, std::int64_t index) {
  return array.null_count != 0 && array.buffers[0] != nullptr && !bitAt(array.buffers[0], index);
}

class ColumnReader {
 public:
  ColumnReader(const ArrowArray& parent, const ArrowArray& child, const Field& field)
      : parent_(parent), child_(child), field_(field), column_(field.type) {}

  Column read(const ArrowSchema& schema) && {
    const std::string_view format = schema.format;
    const Type type = field_.type;
    if (schema.dictionary != nullptr) fail("a dictionary-encoded array is not supported; decode it first");
    if (child_.length < parent_.offset + parent_.length) fail("it is shorter than its struct array");
    column_.words.reserve(parent_.length);
    if (format == "n") {
      for (std::int64_t row = 0; row < parent_.length; ++row) column_.appendNull();
    } else if (format == "b" && type == Type::Boolean) {
      each([&](std::int64_t index) { column_.appendInteger(bitAt(child_.buffers[1], index) ? 1 : 0); });
    } else if ((format == "u" || format == "U") && type == Type::String) {
      format == "u" ? text<std::int32_t>() : text<std::int64_t>();
    } else if (format.starts_with("ts") && format.size() > 3 && type == Type::Timestamp) {
      times(format[2] == 's'   ? kSecond
            : format[2] == 'm' ? kMillisecond
            : format[2] == 'u' ? kMicrosecond
                               : kNanosecond);
    } else if (format.size() != 1 || !isNumeric(type) || !numbers(format[0])) {
      fail(fmt::format("the Arrow format '{}' cannot be read as a {}", format, typeName(type)));
    }
    return std::move(column_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw DataError(fmt::format("column {}: {}", field_.name, cause));
  }

  template <class Append>
  void each(Append append) {
    for (std::int64_t row = parent_.offset; row < parent_.offset + parent_.length; ++row) {
      isNullAt(parent_, row) || isNullAt(child_, child_.offset + row) ? column_.appendNull()
                                                                      : append(child_.offset + row);
    }
  }

  template <class Number>
  bool numbers() {
    if (std::is_floating_point_v<Number> && field_.type != Type::Double) return false;
    each([&](std::int64_t index) {
      const Number value = static_cast<const Number*>(child_.buffers[1])[index];
      if (field_.type == Type::Double) return column_.appendReal(static_cast<double>(value));
      if (std::is_unsigned_v<Number> && static_cast<std::int64_t>(value) < 0)
        fail(fmt::format("{} does not fit a Long", value));
      column_.appendInteger(static_cast<std::int64_t>(value));
    });
    return true;
  }

  bool numbers(char format) {
    switch (format) {
      case 'c': return numbers<std::int8_t>();
      case 'C': return numbers<std::uint8_t>();
      case 's': return numbers<std::int16_t>();
      case 'S': return numbers<std::uint16_t>();
      case 'i': return numbers<std::int32_t>();
      case 'I': return numbers<std::uint32_t>();
      case 'l': return numbers<std::int64_t>();
      case 'L': return numbers<std::uint64_t>();
      case 'f': return numbers<float>();
      case 'g': return numbers<double>();
      default: return false;
    }
  }

  template <class Offset>
  void text() {
    each([&](std::int64_t index) {
      const Offset* offsets = static_cast<const Offset*>(child_.buffers[1]) + index;
      if (offsets[0] < 0 || offsets[1] < offsets[0]) fail("its offsets fall");
      column_.appendText({static_cast<const char*>(child_.buffers[2]) + offsets[0],
                          static_cast<std::size_t>(offsets[1] - offsets[0])});
    });
  }

  void times(Duration unit) {
    each([&](std::int64_t index) {
      Time time = static_cast<const std::int64_t*>(child_.buffers[1])[index];
      if (__builtin_mul_overflow(time, unit, &time)) fail("a time is out of range");
      column_.appendInteger(time);
    });
  }

  const ArrowArray& parent_;
  const ArrowArray& child_;
  const Field& field_;
  Column column_;
};

}  // namespace

std::vector<ColumnPtr> importArrow(const ArrowSchema& schema, const ArrowArray& array, const Schema& wanted) {
  if (schema.release == nullptr || array.release == nullptr) throw UsageError("the Arrow structure has been released");
  if (std::string_view(schema.format) != "+s" || schema.n_children != array.n_children || array.length < 0 ||
      array.offset < 0) {
    throw DataError("expected an Arrow struct array, such as an exported record batch");
  }
  std::vector<std::string> names;
  names.reserve(schema.n_children);
  for (std::int64_t i = 0; i < schema.n_children; ++i)
    names.emplace_back(schema.children[i]->name != nullptr ? schema.children[i]->name : "");
  std::vector<ColumnPtr> columns;
  for (const Field& field : wanted) {
    const auto index =
        std::ranges::find_if(names, [&](const std::string& name) { return sameName(name, field.name); }) -
        names.begin();
    if (index == schema.n_children) throw DataError(unknownName("Arrow column", field.name, names));
    columns.push_back(share(ColumnReader(array, *array.children[index], field).read(*schema.children[index])));
  }
  return columns;
}

}  // namespace nostos
