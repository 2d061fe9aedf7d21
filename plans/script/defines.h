// The names that #DEFINE, #LOOP and -D give values to.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "nostos/catalogue.h"

namespace nostos {

/// Names ignore case.
class Defines {
 public:
  /// No #DEFINE changes the value of an override.
  explicit Defines(const std::map<std::string, std::string>& overrides);

  void define(const std::string& name, std::string value);
  /// Sets or removes a name whatever the overrides say, and returns the value that it had.
  std::optional<std::string> exchange(const std::string& name, std::optional<std::string> value);
  bool has(std::string_view name) const;

  /// What `${reference}` stands for: a name's value, or for `i+1` and `i-1` a whole number moved by that much.
  std::string valueOf(std::string_view reference, const Place& place) const;
  /// Computes an expression in which a bare name stands for its value.
  Value evaluate(const Text& expression, const Catalogue& catalogue) const;

 private:
  struct Entry {
    std::string name;
    std::string value;
  };

  const std::string& find(std::string_view name, const Place& place) const;

  std::map<std::string, std::string> overrides_;
  std::map<std::string, Entry> entries_;
};

}  // namespace nostos
