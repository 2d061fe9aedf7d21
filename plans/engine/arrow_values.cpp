// Copies the values of one Arrow column.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <cmath>

#include "nostos/error.h"
#include "operators/catalogue/durations.h"
#include "operators/text/time_text.h"
#include "plans/engine/arrow_columns.h"

namespace nostos {
namespace {

bool bitAt(const void* bits, std::int64_t index) {
  return (static_cast<const std::uint8_t*>(bits)[index / 8] >> (index % 8) & 1U) != 0;
}

Duration arrowUnit(char letter) {
  switch (letter) {
    case 's': return kSecond;
    case 'm': return kMillisecond;
    case 'u': return kMicrosecond;
    case 'D': return kDay;
    default: return kNanosecond;
  }
}

/// Calls `use` with a value of the integer type that the format names. False if it names none.
template <class Use>
bool withIntegerType(std::string_view format, Use use) {
  const auto useAs = [&](auto sample) {
    use(sample);
    return true;
  };
  switch (format.size() == 1 ? format[0] : ' ') {
    case 'c': return useAs(std::int8_t{});
    case 'C': return useAs(std::uint8_t{});
    case 's': return useAs(std::int16_t{});
    case 'S': return useAs(std::uint16_t{});
    case 'i': return useAs(std::int32_t{});
    case 'I': return useAs(std::uint32_t{});
    case 'l': return useAs(std::int64_t{});
    case 'L': return useAs(std::uint64_t{});
    default: return false;
  }
}

class ValueCopier {
 public:
  ValueCopier(const ArrowColumn& from, std::int64_t count, Type type, Duration unit)
      : from_(from), count_(count), unit_(unit), column_(type) {}

  Column copy(const ArrowArray& root, std::int64_t first) && {
    if (root.release == nullptr) throw UsageError("the Arrow structure has been released");
    first_ = first;
    enter(root);
    column_.words.resize(count_);
    for (const std::int64_t child : from_.path) {
      noteNulls();
      if (child >= array_->n_children) fail("the array does not fit its schema");
      enter(*array_->children[child]);
    }
    if (count_ == 0) return std::move(column_);
    if (from_.format == "n") {
      std::ranges::fill(column_.words, 0);
      column_.nulls.clear();
      column_.nulls.resize(count_, 1);
      return std::move(column_);
    }
    noteNulls();
    if (!from_.indexFormat.empty()) enterDictionary();
    if (!copyValues())
      fail(fmt::format("the Arrow format '{}' cannot be read as a {}", from_.format, typeName(column_.type)));
    return std::move(column_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw DataError(fmt::format("column {}: {}", from_.name(), cause));
  }

  void enter(const ArrowArray& array) {
    if (count_ < 0 || array.offset < 0 || array.length < first_ + count_) fail("it is shorter than its struct array");
    array_ = &array;
    first_ += array.offset;
  }

  std::int64_t positionOf(std::int64_t row) const { return positions_.empty() ? first_ + row : positions_[row]; }
  template <class Number>
  Number at(std::int64_t position) const {
    return static_cast<const Number*>(array_->buffers[1])[position];
  }

  void noteNulls() {
    if (array_->null_count == 0 || array_->buffers[0] == nullptr) return;
    for (std::int64_t row = 0; row < count_; ++row) {
      if (!column_.isNull(row) && !bitAt(array_->buffers[0], positionOf(row))) column_.setNull(row);
    }
  }

  void enterDictionary() {
    const ArrowArray* values = array_->dictionary;
    const bool isIndex =
        values != nullptr && withIntegerType(from_.indexFormat, [&]<class Index>(Index) {
          fill([&](std::int64_t position) {
            const auto index = static_cast<std::uint64_t>(at<Index>(position));  // NOLINT(bugprone-signed-char-misuse)
            if (index >= static_cast<std::uint64_t>(values->length)) fail("an index lies outside its dictionary");
            return values->offset + static_cast<std::int64_t>(index);
          });
        });
    if (!isIndex) fail("the array does not fit its schema");
    positions_ = column_.words;
    array_ = values;
    noteNulls();
  }

  /// `wordAt` gives an integer or a double.
  template <class WordAt>
  void fill(WordAt wordAt) {
    std::int64_t* __restrict words = column_.words.data();
    const std::int64_t count = count_;
    if (const std::int64_t first = first_; positions_.empty() && !column_.hasNulls()) {
      for (std::int64_t row = 0; row < count; ++row) words[row] = std::bit_cast<std::int64_t>(wordAt(first + row));
      return;
    }
    for (std::int64_t row = 0; row < count; ++row)
      words[row] = column_.isNull(row) ? 0 : std::bit_cast<std::int64_t>(wordAt(positionOf(row)));
  }

  bool copyValues() {
    const std::string& format = from_.format;
    const Type type = column_.type;
    if (withIntegerType(format, [&]<class Number>(Number) { copyIntegers<Number>(); }))
      return isNumeric(type) || type == Type::Timestamp;
    if (from_.isDuration() && isNumeric(type)) return copyDurations();
    // pandas turns whole numbers into floats as soon as one is missing.
    if (format == "g" && isIntegral(type)) return copyWholeReals();
    if (from_.type() != type && (from_.type() != Type::String || type != Type::Timestamp)) return false;
    if (format == "b") {
      fill([&](std::int64_t position) { return std::int64_t{bitAt(array_->buffers[1], position)}; });
    } else if (format == "f") {
      fill([&](std::int64_t position) { return double{at<float>(position)}; });
    } else if (format == "g") {
      fill([&](std::int64_t position) { return at<double>(position); });
    } else if (format == "u") {
      copyTexts<std::int32_t>();
    } else if (format == "U") {
      copyTexts<std::int64_t>();
    } else if (format == "vu") {
      copyEachText([&](std::int64_t position) { return viewAt(position); });
    } else if (format.starts_with("d:")) {
      return copyDecimals();
    } else if (format == "tdD") {
      copyTimes<std::int32_t>(kDay);
    } else {
      copyTimes<std::int64_t>(arrowUnit(format[2]));
    }
    return true;
  }

  template <class Number>
  void copyIntegers() {
    if (column_.type == Type::Timestamp) return copyTimes<Number>(unit_);
    if (column_.type == Type::Double)
      return fill([&](std::int64_t position) { return static_cast<double>(at<Number>(position)); });
    fill([&](std::int64_t position) {
      const auto value = at<Number>(position);
      if (!std::in_range<std::int64_t>(value)) fail(fmt::format("{} does not fit a Long", value));
      return static_cast<std::int64_t>(value);
    });
  }

  bool copyWholeReals() {
    fill([&](std::int64_t position) {
      const auto value = at<double>(position);
      if (value != std::trunc(value) || std::abs(value) > 0x1p53)
        fail(fmt::format("{} is no exact whole number", value));
      return static_cast<std::int64_t>(value);
    });
    return true;
  }

  bool copyDurations() {
    const Duration each = arrowUnit(from_.format[2]);
    if (column_.type == Type::Double) {
      fill([&](std::int64_t position) {
        return static_cast<double>(at<std::int64_t>(position)) * static_cast<double>(each) / static_cast<double>(unit_);
      });
      return true;
    }
    fill([&](std::int64_t position) {
      Duration length = 0;
      if (__builtin_mul_overflow(at<std::int64_t>(position), each, &length)) fail("a duration must be under 292 years");
      if (length % unit_ != 0) {
        fail(fmt::format("{} is no multiple of the base unit {}; set a finer unit, such as MICROSECONDS",
                         durationText(length), durationText(unit_)));
      }
      return length / unit_;
    });
    return true;
  }

  template <class Number>
  void copyTimes(Duration unit) {
    fill([&](std::int64_t position) {
      Time time = 0;
      if (__builtin_mul_overflow(at<Number>(position), unit, &time) || !isInstant(time))
        fail("a time is out of range; it must lie in the years 1685 to 2254");
      return time;
    });
  }

  /// The format is `d:precision,scale`, and then the bits unless they are 128.
  bool copyDecimals() {
    const std::vector<std::string> parts = absl::StrSplit(from_.format, ',');
    int scale = 0;
    int bits = 128;
    if (parts.size() < 2 || !absl::SimpleAtoi(parts[1], &scale) ||
        (parts.size() > 2 && !absl::SimpleAtoi(parts[2], &bits)) || bits < 32)
      return false;
    const long double divisor = std::pow(10.0L, scale);
    fill([&, limbs = bits / 32](std::int64_t position) {
      long double digits = at<std::int32_t>((position + 1) * limbs - 1);
      for (int limb = limbs - 1; limb-- > 0;) digits = digits * 0x1p32L + at<std::uint32_t>(position * limbs + limb);
      // Where both are exact as doubles, one division rounds correctly, as reading the number's text would.
      const bool isExact = std::abs(digits) <= 0x1p53L && scale >= 0 && scale <= 22;
      return isExact ? static_cast<double>(digits) / static_cast<double>(divisor)
                     : static_cast<double>(digits / divisor);
    });
    return true;
  }

  template <class Offset>
  void copyTexts() {
    const auto* chars = static_cast<const char*>(array_->buffers[2]);
    const auto checkedLength = [&](std::int64_t position) {
      if (at<Offset>(position) < 0 || at<Offset>(position + 1) < at<Offset>(position)) fail("its offsets fall");
      return static_cast<std::size_t>(at<Offset>(position + 1) - at<Offset>(position));
    };
    if (column_.type != Type::String || column_.hasNulls() || !positions_.empty()) {
      return copyEachText([&](std::int64_t position) {
        return std::string_view(chars + at<Offset>(position), checkedLength(position));
      });
    }
    const std::int64_t begin = at<Offset>(first_);
    fill([&](std::int64_t position) {
      return at<Offset>(position) - begin + static_cast<std::int64_t>(checkedLength(position));
    });
    column_.chars.append(chars + begin, column_.words.back());
  }

  /// A view is a length, and then either the text or its first bytes, a buffer and an offset.
  std::string_view viewAt(std::int64_t position) const {
    constexpr std::int32_t kLongestInline = 12;
    const std::int32_t* view = static_cast<const std::int32_t*>(array_->buffers[1]) + 4 * position;
    const auto length = static_cast<std::size_t>(view[0]);
    if (view[0] >= 0 && view[0] <= kLongestInline) return {reinterpret_cast<const char*>(view + 1), length};
    const auto* sizes = static_cast<const std::int64_t*>(array_->buffers[array_->n_buffers - 1]);
    if (view[0] < 0 || view[2] < 0 || view[2] >= array_->n_buffers - 3 || view[3] < 0 ||
        std::int64_t{view[3]} + view[0] > sizes[view[2]])
      fail("a view lies outside its buffers");
    return {static_cast<const char*>(array_->buffers[2 + view[2]]) + view[3], length};
  }

  template <class TextAt>
  void copyEachText(TextAt textAt) {
    if (column_.type == Type::Timestamp) {
      return fill([&](std::int64_t position) {
        const std::optional<Time> time = parseIsoTime(textAt(position));
        if (!time) fail(fmt::format("expected a time in ISO 8601, found '{}'", excerpt(textAt(position))));
        return *time;
      });
    }
    for (std::int64_t row = 0; row < count_; ++row) {
      const std::string_view text = column_.isNull(row) ? std::string_view() : textAt(positionOf(row));
      column_.chars.append(text.data(), text.size());
      column_.words[row] = std::ssize(column_.chars);
    }
  }

  const ArrowColumn& from_;
  std::int64_t count_;
  Duration unit_;
  Column column_;
  /// Where the rows stand in `array_`'s buffers: from `first_` on, or in a dictionary at `positions_`.
  const ArrowArray* array_ = nullptr;
  std::int64_t first_ = 0;
  Buffer<std::int64_t> positions_;
};

}  // namespace

Column ArrowColumn::read(const ArrowArray& array, std::int64_t first, std::int64_t count, Type as,
                         Duration unit) const {
  return ValueCopier(*this, count, as, unit).copy(array, first);
}

}  // namespace nostos
