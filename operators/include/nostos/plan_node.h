// The logical plan: a graph of constant descriptions, apart from the operators that run it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nostos/operator.h"
#include "nostos/plan_error.h"

namespace nostos {

struct BoundArguments;
struct Expression;
struct PlanNode;
struct Timing;
struct WrittenCall;
class SinkDefinition;
class SourceDefinition;
class WindowGrid;

using ExpressionPtr = std::shared_ptr<const Expression>;
using PlanNodePtr = std::shared_ptr<const PlanNode>;

/// What is known beforehand about the ends of a stream's rows. It picks physical forms, so it must never overstate.
struct EndShape {
  enum class Order : std::uint8_t {
    Infinite,
    /// Every row is valid for exactly one window of `grid`.
    Tumbling,
    /// Among rows that agree in the `partition` columns, a later row never ends earlier.
    Ascending,
    Any,
  };
  Order order = Order::Infinite;
  /// Whether rows may be open.
  bool open = false;
  std::vector<std::size_t> partition{};
  std::shared_ptr<const WindowGrid> grid{};

  bool endless() const { return order == Order::Infinite; }
};

struct StreamInfo {
  Schema schema;
  /// The meaning of a bare number as a duration, and of a Timestamp in arithmetic.
  Duration unit = kMillisecond;
  EndShape ends{};
  /// All rows start at kBeginning.
  bool isTable = false;
  /// What a pattern may call this stream: its source's name, or the `type` given by RENAME.
  std::string typeName{};
  /// No window made its ends: a row ends when later input revises it, as a running sum does.
  bool isRevised = false;
};

/// An output port of a node, as one reader sees it.
struct Stream {
  PlanNodePtr node;
  std::size_t port = 0;
  /// The name under which the script refers to it, if any.
  std::string name{};
  /// The port's description, with `name` among the qualifiers of its columns.
  StreamInfo info{};

  static Stream of(const PlanNodePtr& node, std::size_t port = 0);
  static Stream of(PlanNode node);
  Stream named(const std::string& newName) const;
};

struct InputColumn {
  std::size_t input;
  std::size_t column;
};

/// Which columns matter to a running operator. The others may be null in its input, and need not be produced.
struct ColumnUse {
  std::vector<ColumnSet> inputs;
  std::vector<ColumnSet> outputs;
};

/// Rows that differ in these columns never affect each other, so the node could run once for each value.
struct PartitionKey {
  /// A column of each input.
  std::vector<std::size_t> inputs;
  /// The output columns that hold the value.
  std::vector<std::size_t> outputs;
};

/// How a Timestamp column follows the starts of the rows, so that a heartbeat says which of its values are past.
struct ColumnTime {
  /// It is never earlier than the row's start minus this.
  Duration lag = 0;
  /// If set, the value itself, from the start as column 0. It never falls.
  ExpressionPtr clock{};
};

/// The input columns of a least-squares line.
struct FittedColumns {
  std::size_t x;
  std::size_t y;
  std::vector<std::size_t> groups;
};

/// A file that a node or its host uses. The engine refuses to write one that is in any other use.
struct FileUse {
  enum class Kind : std::uint8_t {
    Read,
    Written,
    /// Kept by the host. It may be a folder, and its last part may have a `*`.
    Stored,
  };
  Kind kind = Kind::Read;
  std::string path;
  /// For messages: what the file is, such as "the input", and where it is named.
  std::string title;
  Place place{};
  /// Set if files that do not exist yet are in this use too. It gets an absolute path without links.
  std::function<bool(const std::string& path)> matches{};
  /// It is a database, which several sinks may write at once.
  bool isShared = false;
};

/// What a source has worked out from its input. A checkpoint keeps it, and gives it back through Call::recall.
struct InferredReading {
  std::string key;
  std::string bytes;
};

/// Each `every` of silence moves a live source's time on by `step`.
struct ClockHeartbeat {
  Duration every = 0;
  Duration step = 0;
  bool operator==(const ClockHeartbeat&) const = default;
};

struct PlanNode {
  /// The operator's name in the catalogue.
  std::string kind;
  /// Its parameters, as `explain` shows them.
  std::string detail;
  /// Whatever else decides its output. Nodes that agree in kind, detail, identity, reads and inputs are shared.
  std::string identity;
  /// The arguments of the call that made it, if one did.
  std::shared_ptr<const BoundArguments> arguments;
  /// The call as the script made it, from which `explain --pql` prints.
  std::shared_ptr<const WrittenCall> written;
  /// Names the layout of its state, where its kind has several. A checkpoint records it, so it never changes.
  std::string form;
  /// The layouts that earlier releases chose, by which their state is resumed. Format 1 names none, which is "".
  std::map<std::string, std::function<std::unique_ptr<Operator>(const ColumnUse&)>> earlierForms;
  /// The `name` parameter, or else the name of the statement.
  std::string label;
  Place place;

  std::vector<Stream> inputs;
  /// One for each output port. None for a sink.
  std::vector<StreamInfo> outputs;

  /// Exactly one of these three is set. They must not refer to `inputs`, which the optimizer may replace.
  std::function<std::unique_ptr<Operator>(const ColumnUse&)> makeOperator;
  std::shared_ptr<SourceDefinition> source;
  std::shared_ptr<SinkDefinition> sink;

  /// Where a source reads or a sink writes. A checkpoint's position fits any node that agrees in this, so it leaves out
  /// what may be edited between runs. If it is empty, the whole definition must agree.
  std::string endpoint;
  std::vector<FileUse> files;
  std::optional<InferredReading> inferred;
  /// What the node asks of the source that is its input.
  std::optional<ClockHeartbeat> clock;

  EndHandling endHandling = EndHandling::Copies;
  /// If it reads ends only to fill this output column, it need not wait for them when that column is unused.
  std::optional<std::size_t> endColumn;
  /// Each output row follows from one input row alone. Such a node is cheap, and a later query may share it.
  bool stateless = false;
  /// Whether it must hear of every change of Input::sourceTime, even without new rows or a new heartbeat.
  bool readsSourceTime = false;
  /// What to change when the operator's state passes the memory limit.
  std::string growthHint;
  /// Whether the state grows for as long as input comes, which `nostos check` warns about.
  bool growsWithoutBound = false;
  /// Which kind of unit it is to the latency estimate (nostos/timing.h). If unset, each row gives a result at once.
  std::shared_ptr<const Timing> timing;

  /// For each output column, the input columns that it is made from. If unset, the node uses every input column.
  std::optional<std::vector<std::vector<InputColumn>>> lineage;
  /// The input columns that it reads whichever outputs are used.
  std::vector<InputColumn> reads;
  /// For each output column, the input columns to which a filter on it can move without changing a byte. An operator
  /// that depends on the order of rows leaves this empty, and so is a barrier.
  std::vector<std::vector<InputColumn>> filterTargets;

  /// A stateless node needs none. Any other node without keys must see all rows.
  std::vector<PartitionKey> keys;
  /// By output column, as far as anything is known.
  std::vector<std::optional<ColumnTime>> times;
  /// Set for a regression of one plain column on another.
  std::optional<FittedColumns> fit;

  /// Set for a plain selection or projection, which the optimizer takes apart and builds anew.
  ExpressionPtr selection;
  std::optional<std::vector<ExpressionPtr>> projection;

  /// Appends the columns of an input to the lineage, for outputs that are copies of them.
  void copiesColumnsOf(std::size_t input);
  void readsColumns(std::size_t input, const std::vector<std::size_t>& columns);
  /// States the keys of a node with one input, whose columns stay in their places. It reads them too.
  void keyedBy(const std::vector<std::size_t>& columns);
};

}  // namespace nostos
