// One walk over an operator's state serves to save it, to load it and to measure it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace nostos {

/// `archive(a, b, c)` takes plain structs and numbers, strings, pairs, optionals, standard containers of those, and
/// any class with a member `void persist(Archive&)`.
class Archive {
 public:
  /// The format in which state is saved.
  static constexpr std::uint32_t kFormat = 2;

  /// Takes or gives the bytes in order, for state that is too large to be held twice.
  class Stream {
   public:
    virtual void transfer(void* data, std::size_t size) = 0;
    /// What is left to load.
    virtual std::uint64_t remaining() const { return 0; }

   protected:
    ~Stream() = default;
  };

  static Archive saveTo(Stream& stream) { return {nullptr, {}, false, kFormat, &stream}; }
  static Archive loadFrom(Stream& stream, std::uint32_t format) { return {nullptr, {}, true, format, &stream}; }
  static Archive saveTo(std::string& bytes) { return {&bytes, {}, false, kFormat}; }
  static Archive loadFrom(std::string_view bytes, std::uint32_t format = kFormat) {
    return {nullptr, bytes, true, format};
  }
  static Archive measure() { return {nullptr, {}, false, kFormat}; }

  /// Less than kFormat while the state of an earlier release is loaded.
  std::uint32_t format() const { return format_; }
  bool loading() const { return loading_; }
  bool measuring() const { return !loading_ && out_ == nullptr && stream_ == nullptr; }
  /// The memory that the state walked so far takes, roughly.
  std::size_t bytes() const { return bytes_; }
  /// The number of pieces walked so far, which is what the walk cost.
  std::size_t pieces() const { return pieces_; }
  /// Counts memory that is rebuilt on loading and so not saved, such as an index.
  void addUnsaved(std::size_t bytes) { bytes_ += bytes; }

  template <class... T>
  void operator()(T&... values) {
    (walk(values), ...);
  }

  /// Walks the length of a sequence and returns it. Throws DataError if the bytes left cannot hold that many items.
  std::size_t length(std::size_t current);

 private:
  Archive(std::string* out, std::string_view in, bool loading, std::uint32_t format, Stream* stream = nullptr)
      : out_(out), in_(in), stream_(stream), loading_(loading), format_(format) {}

  void raw(void* data, std::size_t size);
  void checkHolds(std::uint64_t bytes) const;

  template <class T>
  static constexpr bool kHasPersist = requires(T& value, Archive& archive) { value.persist(archive); };
  template <class T>
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<T> && !kHasPersist<T>;

  template <class T>
  void walk(T& value) {
    if constexpr (kHasPersist<T>) {
      value.persist(*this);
    } else if constexpr (kIsPlain<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.has_value(); }) {
      const bool present = length(value.has_value() ? 1 : 0) != 0;
      if (loading_) value = present ? T(std::in_place) : T();
      if (present) walk(*value);
    } else if constexpr (requires { typename T::key_type; }) {
      walkKeyed(value);
    } else {
      walkSequence(value);
    }
  }

  template <class T>
  void walkSequence(T& items) {
    const std::size_t count = length(items.size());
    if (loading_) items.resize(count);
    bytes_ += sizeof items;
    if constexpr (kIsPlain<typename T::value_type>) {
      if constexpr (requires { items.data(); }) return raw(items.data(), count * sizeof(typename T::value_type));
      if (measuring()) return addUnsaved(count * sizeof(typename T::value_type));
    }
    for (auto& item : items) walk(item);
  }

  template <class T>
  void walkKeyed(T& items) {
    constexpr bool kIsMap = requires { typename T::mapped_type; };
    std::size_t count = length(items.size());
    bytes_ += count * sizeof(void*);
    if (!loading_) {
      // Saving does not write to the key, so casting its constness away is safe.
      for (auto&& item : items) {
        if constexpr (kIsMap) {
          (*this)(const_cast<typename T::key_type&>(item.first), item.second);
        } else {
          walk(const_cast<typename T::key_type&>(item));
        }
      }
      return;
    }
    for (items.clear(); count > 0; --count) {
      typename T::key_type key{};
      walk(key);
      if constexpr (kIsMap) {
        walk(items[std::move(key)]);
      } else {
        items.insert(std::move(key));
      }
    }
  }

  std::string* out_;
  std::string_view in_;
  Stream* stream_;
  bool loading_;
  std::uint32_t format_;
  std::size_t bytes_ = 0;
  std::size_t pieces_ = 0;
};

}  // namespace nostos
