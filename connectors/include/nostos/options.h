// The settings of a source or sink, which may stand as parameters or in `options`.
#pragma once

#include <string>
#include <vector>

#include "nostos/catalogue.h"

namespace nostos {

/// A value that stays out of the plan: only the name of its environment variable is written there.
struct Secret {
  std::string variable;

  explicit operator bool() const { return !variable.empty(); }
  /// Throws UsageError if the variable is not set.
  std::string value() const;
};

/// Remembers what was asked for, so that a setting which nothing reads is reported and not ignored.
class Options {
 public:
  explicit Options(const Call& call);

  const Call& call() const { return call_; }

  /// Null if absent. Names ignore case.
  const Literal* find(std::string_view name);
  const Literal& get(std::string_view name);
  std::string text(std::string_view name, std::string_view fallback = {});
  bool flag(std::string_view name, bool fallback);
  std::int64_t integer(std::string_view name, std::int64_t fallback, std::int64_t least, std::int64_t most);
  /// The first choice if absent.
  std::size_t choice(std::string_view name, const std::vector<std::string>& choices);
  /// A list of texts, of which a single one may stand alone.
  std::vector<std::string> texts(std::string_view name);
  /// What a bare number means: a source's `baseTimeUnit`, or the unit of a sink's input.
  Duration unit();
  /// Never negative.
  Duration duration(std::string_view name, Duration fallback = 0);
  /// A wait on the wall clock, of at least a millisecond.
  Duration delay(std::string_view name, Duration fallback = 0);
  Secret secret(std::string_view name) { return {text(name)}; }
  /// The settings whose names begin with `prefix`, without it.
  std::vector<Argument> withPrefix(std::string_view prefix);
  /// Sets what was worked out from the input, unless the plan gives it.
  void supply(std::string name, Literal value);
  void supply(std::string name, std::string_view text) { supply(std::move(name), literal(text)); }
  /// Whether the plan itself has the setting.
  bool isGiven(std::string_view name) const;
  /// A text at the call's place.
  Literal literal(std::string_view text) const;
  /// As the call's transport or format describes it, or else its operator. Null if none does.
  const ParameterSpec* parameter(std::string_view name) const;
  /// The settings that `supply` has added.
  std::vector<Argument> supplied() const;
  /// Has `explain` show this in place of the setting's value.
  void conceal(std::string_view name, std::string shown);

  /// Throws a PlanError at the first setting that nothing has read, saying that it does not apply to `what`.
  void rejectUnread(std::string_view what) const;
  /// The plan's own settings whose lower-case names pass the test, in an order and a spelling of their own.
  std::string textOf(const std::function<bool(const std::string& name)>& test) const;
  /// A node for the call, with its files, whose detail shows nothing that is concealed.
  PlanNode node() const;

 private:
  struct Setting {
    Argument argument;
    bool read = false;
    std::string shown{};
    bool supplied = false;
  };
  Setting* settingNamed(std::string_view name);
  const Setting* settingNamed(std::string_view name) const;
  void addListed(const Literal& entry);
  std::vector<FileUse> files() const;

  const Call& call_;
  std::vector<Setting> settings_;
};

}  // namespace nostos
