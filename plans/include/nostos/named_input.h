// Where a host pushes rows into a plan's INPUT.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nostos/column.h"

namespace nostos {

class Feed;
class Source;

enum class Pushed : std::uint8_t {
  Accepted,
  /// Too much is unprocessed, and the caller chose not to wait. Nothing was taken.
  Full,
  /// The input has ended, or the engine has stopped or failed. Nothing was taken.
  Stopped,
};

struct PushOptions {
  /// Whether to block while too much is unprocessed. In a callback it must be false.
  bool wait = true;
  /// The host's own place in its data after this push, such as an offset. Checkpoints keep it.
  std::optional<std::string> position{};
};

/// Any number of threads may push at once, and rows count as arriving in the order that their pushes are accepted.
/// A push that does not fit the schema throws DataError and leaves the engine running. It may outlive its engine.
class NamedInput {
 public:
  struct State;

  const Schema& schema() const;
  /// Its `baseTimeUnit`.
  Duration unit() const;

  /// One value for each column. A Timestamp column also takes an integer, which counts base units.
  Pushed push(std::span<const Value> row, const PushOptions& options = {}) const;
  Pushed push(std::initializer_list<Value> row, const PushOptions& options = {}) const {
    return push(std::span(row.begin(), row.size()), options);
  }
  /// Many rows at once, which is far quicker. The columns are shared and not copied.
  Pushed pushColumns(std::vector<ColumnPtr> columns, const PushOptions& options = {}) const;
  /// Promises that no later row starts before `time`, so results up to then can leave.
  Pushed heartbeat(Timestamp time, const PushOptions& options = {}) const;
  /// Ends this input, so its time runs to infinity.
  void end() const;

  /// The position of the last push that the recovered checkpoint holds. Resend what came after it.
  const std::optional<std::string>& recoveredPosition() const;

 private:
  friend NamedInput namedInputFor(std::shared_ptr<Feed> feed, Source& source, const void* owner);
  explicit NamedInput(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace nostos
