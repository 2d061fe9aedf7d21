#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "connectors/json/json_format.h"
#include "connectors/json/json_records.h"
#include "connectors/json/json_values.h"
#include "connectors/kit/text_input.h"
#include "connectors/kit/value_types.h"
#include "nostos/text.h"

namespace nostos {
namespace {

class MemberSurvey {
 public:
  MemberSurvey(Options& options, Survey& survey)
      : survey_(survey),
        unnest_(options.text("unnest")),
        asReleased_(infersAsReleased(options)),
        readsQuotedNumbers_(options.flag("quotedNumbers", !asReleased_)) {
    const Place& place = options.call().place;
    // SQL may quote each part of a name.
    if (place.file && !asReleased_) script_ = lowerCase(place.file->text);
    std::erase(script_, '"');
  }

  void see(simdjson::dom::object object) {
    ++objects_;
    path_.clear();
    seeMembers(object);
  }

  bool foundAny() const { return !members_.empty(); }
  bool lacksUnnested() const { return !unnest_.empty() && !foundUnnested_; }

 private:
  struct Member {
    std::size_t column = 0;
    /// For an array: whether the script names one of its elements.
    std::optional<bool> isIndexed{};
  };
  struct LastUse {
    std::uint64_t object = 0;
    std::string name{};
  };

  void seeMembers(simdjson::dom::object object) {
    const std::size_t prefix = path_.size();
    for (const auto [key, value] : object) {
      path_.resize(prefix);
      path_ += key;
      seeValue(value);
    }
  }

  void seeValue(simdjson::dom::element value) {
    if (value.is_object()) {
      path_ += '.';
      return seeMembers(value.get_object().value_unsafe());
    }
    if (!unnest_.empty() && !inUnnested_ && sameName(path_, unnest_)) return seeUnnested(value);
    if (path_.empty() || (inElement_ && !mentions(path_))) return;
    Member& member = memberHere();
    if (value.is_string()) return seeString(member.column, value.get_string().value_unsafe());
    if (value.type() == simdjson::dom::element_type::UINT64) return survey_.seeText(member.column, textOf(value));
    if (value.is_bool()) return survey_.seeType(member.column, Type::Boolean);
    if (value.is_number()) return survey_.seeType(member.column, value.is_int64() ? Type::Long : Type::Double);
    if (!value.is_array()) return;
    survey_.seeType(member.column, Type::String);
    if (!member.isIndexed) member.isIndexed = mentions(path_ + ".");
    if (*member.isIndexed) seeElements(value.get_array().value_unsafe());
  }

  void seeString(std::size_t column, std::string_view text) {
    const std::string_view value = trimmed(text);
    const bool mayBeTyped = !readsQuotedNumbers_ || (!value.empty() && (value.size() == 4 || value.size() == 5));
    const Type type = mayBeTyped && !value.empty() ? narrowestType(value, survey_.values()) : Type::String;
    // "true" in quotes is text, and so was any empty string in release 0.1.
    if (type == Type::Boolean || (!readsQuotedNumbers_ && (isNumeric(type) || value.empty())))
      return survey_.seeType(column, Type::String);
    survey_.seeText(column, text);
  }

  void seeUnnested(simdjson::dom::element value) {
    simdjson::dom::array items;
    if (value.get(items) != simdjson::SUCCESS) return;
    foundUnnested_ = inUnnested_ = true;
    const std::size_t length = path_.size();
    for (const simdjson::dom::element item : items) {
      path_.resize(length);
      seeValue(item);
    }
    inUnnested_ = false;
  }

  /// An element is a column only if the script names it, since an array may have thousands.
  void seeElements(simdjson::dom::array items) {
    constexpr std::size_t kMostElements = 1000;
    const std::string array = path_;
    const bool wasInElement = std::exchange(inElement_, true);
    std::size_t index = 0;
    for (const simdjson::dom::element item : items) {
      path_ = fmt::format("{}.{}", array, index);
      if (mentions(path_)) seeValue(item);
      if (++index == kMostElements) break;
    }
    inElement_ = wasInElement;
  }

  bool mentions(const std::string& name) {
    const auto [entry, isNew] = mentioned_.try_emplace(name);
    if (isNew) entry->second = script_.find(lowerCase(name)) != std::string::npos;
    return entry->second;
  }

  /// Names that differ only in case are one column, until an object has both.
  Member& memberHere() {
    const auto [entry, isNew] = members_.try_emplace(path_);
    Member& member = entry->second;
    if (isNew) {
      member.column = survey_.column(path_);
      lastUses_.resize(std::max(lastUses_.size(), member.column + 1));
      anyShare_ = anyShare_ || !lastUses_[member.column].name.empty();
      if (lastUses_[member.column].name.empty()) lastUses_[member.column].name = path_;
    }
    LastUse& last = lastUses_[member.column];
    if (anyShare_ && last.object == objects_ && last.name != path_ && !asReleased_) {
      members_.find(last.name)->second.column = survey_.column(last.name, true);
      member.column = survey_.column(path_, true);
      lastUses_.resize(lastUses_.size() + 2);
    }
    lastUses_[member.column].object = objects_;
    if (anyShare_) lastUses_[member.column].name = path_;
    return member;
  }

  Survey& survey_;
  std::string unnest_;
  bool asReleased_;
  bool readsQuotedNumbers_;
  std::string script_;
  std::string path_;
  absl::flat_hash_map<std::string, Member> members_;
  absl::flat_hash_map<std::string, bool> mentioned_;
  /// By column.
  std::vector<LastUse> lastUses_;
  std::uint64_t objects_ = 0;
  bool anyShare_ = false;
  bool inElement_ = false;
  bool inUnnested_ = false;
  bool foundUnnested_ = false;
};

}  // namespace

void surveyJson(Options& options, const Sample& sample, Survey& survey) {
  const std::string_view text = textOf(sample);
  MemberSurvey members(options, survey);
  std::string firstProblem;
  const auto see = [&](std::string_view record) {
    std::string problem;
    if (const auto object = parseObject(record, firstProblem.empty() ? firstProblem : problem)) members.see(*object);
    return true;
  };
  if (jsonLayoutOf(text, true) == JsonLayout::Lines) {
    forEachLine(text, SIZE_MAX, sample.isAll, see);
  } else {
    for (JsonRecord record{}; (record = jsonRecordAt(text, record.end)).end != std::string_view::npos;)
      see(text.substr(record.begin, record.end - record.begin));
  }
  if (!members.foundAny()) {
    if (firstProblem.empty())
      firstProblem = sample.isAll ? "there is no whole object to take the columns from" : overlongProblem();
    throw DataError(fmt::format("{}:1: {}", sample.name, firstProblem));
  }
  if (members.lacksUnnested())
    options.get("unnest").fail(
        fmt::format("no object at the beginning of {} has an array '{}'", sample.name, options.text("unnest")));
}

}  // namespace nostos
