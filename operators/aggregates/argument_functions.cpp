// The value of the row in which another is greatest or least.
#include "nostos/catalogue.h"
#include "operators/aggregates/aggregates.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

template <bool kGreatest>
struct NumberAtExtreme {
  std::uint64_t key = 0;
  std::int64_t word = 0;
  std::uint64_t any = 0;

  void add(const Column& values, const Column& keys, std::size_t row) {
    merge({sortableWord(keys, row), values.words[row], 1});
  }
  void merge(const NumberAtExtreme& other) {
    if (other.any != 0 && (any == 0 || (kGreatest ? other.key > key : other.key < key))) *this = other;
  }
  void finish(Column& results) const {
    if (any == 0) return results.appendNull();
    results.appendInteger(word);
  }
};

/// For where the value or the key is text. Of each pair of members, the one that does not fit the type stays empty.
template <bool kGreatest>
struct ValueAtExtreme {
  std::pair<std::uint64_t, std::string> key;
  std::int64_t word = 0;
  std::string text;
  bool any = false;

  template <class Key>
  bool losesTo(const Key& other) const {
    const auto order =
        other.first != key.first ? other.first <=> key.first : std::string_view(other.second) <=> key.second;
    return !any || (kGreatest ? std::is_gt(order) : std::is_lt(order));
  }
  void add(const Column& values, const Column& keys, std::size_t row) {
    using Key = std::pair<std::uint64_t, std::string_view>;
    const Key offered = keys.type == Type::String ? Key(0, keys.text(row)) : Key(sortableWord(keys, row), "");
    if (!losesTo(offered)) return;
    key = offered;
    word = values.words[row];
    if (values.type == Type::String) text = values.text(row);
    any = true;
  }
  void merge(const ValueAtExtreme& other) {
    if (other.any && losesTo(other.key)) *this = other;
  }
  void finish(Column& results) const {
    if (!any) return results.appendNull();
    if (results.type == Type::String) return results.appendText(text);
    results.appendInteger(word);
  }
  void persist(Archive& archive) { archive(key, word, text, any); }
};

template <bool kGreatest>
BoundAggregate bindAtExtreme(std::span<const Type> types) {
  const std::vector<Type> arguments(types.begin(), types.end());
  if (types[0] == Type::String || types[1] == Type::String)
    return BoundAggregate::of<ValueAtExtreme<kGreatest>>(arguments, types[0]);
  return BoundAggregate::of<NumberAtExtreme<kGreatest>>(arguments, types[0]);
}

}  // namespace

void addArgumentFunctions(Catalogue& catalogue) {
  catalogue.add(AggregateSpec{"ARG_MAX", "Of ['value', 'key'], the value of a row with the greatest key.", 2, true,
                              bindAtExtreme<true>});
  catalogue.add(AggregateSpec{"ARG_MIN", "The same for the least key.", 2, true, bindAtExtreme<false>});
}

}  // namespace nostos
