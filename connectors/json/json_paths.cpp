#include "connectors/json/json_paths.h"

#include <charconv>
#include <map>

#include "connectors/kit/input_limits.h"
#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// The values that a name fits: those that are spelt exactly so, or if there is none those in any case.
struct MemberSearch {
  bool ignoresCase = false;
  std::optional<simdjson::dom::element> found{};
  bool isTwice = false;

  void inObject(simdjson::dom::object object, std::string_view name) {
    for (const auto [key, value] : object) {
      const std::string_view start = name.substr(0, key.size());
      if (ignoresCase ? sameName(start, key) : start == key) below(value, name.substr(key.size()));
    }
  }

  /// `rest` is what is left of the name, from its dot on.
  void below(simdjson::dom::element value, std::string_view rest) {
    if (rest.empty()) {
      isTwice = found.has_value();
      found = value;
    } else if (rest[0] == '.' && value.is_object()) {
      inObject(value.get_object().value_unsafe(), rest.substr(1));
    } else if (rest[0] == '.' && value.is_array()) {
      std::size_t index = 0;
      const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), index);
      simdjson::dom::element item;
      if (error == std::errc{} && value.at(index).get(item) == simdjson::SUCCESS)
        below(item, rest.substr(end - rest.data()));
    }
  }

  template <class Search>
  static MemberSearch run(bool needsExactCase, Search search) {
    MemberSearch members;
    search(members);
    members.ignoresCase = !members.found && !needsExactCase;
    if (members.ignoresCase) search(members);
    return members;
  }
};

bool namesElement(std::string_view name) {
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    if (dot + 1 < name.size() && name[dot + 1] >= '0' && name[dot + 1] <= '9') return true;
  }
  return false;
}

}  // namespace

JsonPaths::JsonPaths(ValueReader values, std::string unnest, const DecodeSettings& settings)
    : values_(std::move(values)), unnest_(std::move(unnest)), isNeeded_(!unnest_.empty()) {
  std::map<std::string, int> spellings;
  for (const Field& field : settings.schema) ++spellings[lowerCase(field.name)];
  for (std::size_t column = 0; column < settings.schema.size(); ++column) {
    if (!settings.used[column]) continue;
    const std::string& name = settings.schema[column].name;
    const bool inElement = !unnest_.empty() && sameName(name.substr(0, unnest_.size()), unnest_) &&
                           (name.size() == unnest_.size() || name[unnest_.size()] == '.');
    paths_.push_back(
        {column, inElement ? name.substr(unnest_.size()) : name, inElement, spellings[lowerCase(name)] > 1});
    isNeeded_ = isNeeded_ || paths_.back().needsExactCase || namesElement(name);
  }
}

bool JsonPaths::appendRow(simdjson::dom::object object, std::optional<simdjson::dom::element> item,
                          std::string_view text, Decoded& out) const {
  for (const Path& path : paths_) {
    const MemberSearch members = MemberSearch::run(path.needsExactCase, [&](MemberSearch& search) {
      if (path.inElement) return search.below(*item, path.name);
      search.inObject(object, path.name);
    });
    Mismatch mismatch;
    if (!members.found ||
        (!members.isTwice && appendJsonValue(values_, out, out.columns[path.column], *members.found, mismatch)))
      continue;
    if (members.isTwice) mismatch.expected = "one member of that name, not two";
    const std::string& name = out.settings->schema[path.column].name;
    if (!out.spoil(path.column, text, valueProblem(name, mismatch.expected, textOf(*members.found), mismatch.hint)))
      return false;
  }
  return out.finishRow(text);
}

void JsonPaths::appendRows(simdjson::dom::object object, std::string_view text, Decoded& out) const {
  if (unnest_.empty()) {
    appendRow(object, std::nullopt, text, out);
    return;
  }
  const std::optional<simdjson::dom::element> array =
      MemberSearch::run(false, [&](MemberSearch& search) { search.inObject(object, unnest_); }).found;
  if (!array || array->is_null()) return;
  if (!array->is_array()) return out.reject(text, valueProblem(unnest_, "an array", textOf(*array)));
  const auto textBytes = [&] {
    std::size_t bytes = 0;
    for (const Path& path : paths_) bytes += out.columns[path.column].chars.size() + sizeof(std::int64_t) * out.rows;
    return bytes;
  };
  const std::size_t before = textBytes();
  const simdjson::dom::array items = array->get_array().value_unsafe();
  for (const simdjson::dom::element item : items) {
    if (textBytes() - before > kMaxUnnestedBytes) return out.reject(text, unnestedProblem());
    if (!appendRow(object, item, text, out) && out.stopped()) return;
  }
}

}  // namespace nostos
