// Reads JSON records that are laid out as an earlier one was. After {"id":7,"at":{"x":1.5}} has been read in the
// general way, its layout is the text between the values: {"id": then ,"at":{"x": then }}. A record that has the same
// texts, with a plain value in each gap, is valid JSON with the same members, so no name needs to be looked up.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "connectors/kit/nearby_times.h"
#include "nostos/format.h"

namespace nostos {

/// By a member's dotted name in lower case.
struct JsonMember {
  std::optional<std::size_t> column;
  bool holdsColumns = false;
};
using JsonMembers = absl::flat_hash_map<std::string, JsonMember>;

/// For one stretch of padded bytes, which must outlive it.
class JsonLayouts {
 public:
  JsonLayouts(const JsonMembers& members, const ValueReader& values, Decoded& out);

  /// Takes a record that gave one row, with all that lies between it and the next.
  void learn(std::string_view record);
  /// Appends the rows from `at` on while a layout fits, and returns where the next record begins.
  std::size_t read(std::string_view bytes, std::size_t at, std::size_t stop);

 private:
  /// The text before a value, and that value.
  struct Step {
    explicit Step(std::string_view text);

    std::string_view before;
    std::array<std::uint64_t, 2> words{};
    std::array<std::uint64_t, 2> masks{};
    /// Null if nothing reads the value.
    Column* column = nullptr;
    bool isTime = false;
    std::optional<NearbyTimes> times{};
  };
  struct Layout {
    /// The last one has no value.
    std::vector<Step> steps;
    std::vector<Column*> absent{};
    std::size_t lines = 0;
  };

  /// Each returns where it ended, or null if it declines.
  const char* readRecord(Layout& layout, const char* at, const char* end);
  const char* readString(Step& step, const char* at, const char* end);
  const char* readNumber(const Step& step, const char* at, const char* end);
  static const char* readWord(const Step& step, const char* at);
  bool appendQuoted(Step& step, std::string_view text);
  bool appendRealTime(const Step& step, double count) const;

  std::optional<Layout> layoutOf(std::string_view record) const;

  const JsonMembers& members_;
  const ValueReader& values_;
  Decoded& out_;
  /// The one that fitted last comes first.
  std::vector<Layout> layouts_;
  /// Learning costs about as much as reading a few records, so it has to be earned by those that fit.
  std::size_t credit_;
};

}  // namespace nostos
