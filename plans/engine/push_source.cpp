#include "plans/engine/push_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/connectors.h"
#include "connectors/sources/order_policy.h"
#include "nostos/timing.h"
#include "operators/expressions/vector_loops.h"
#include "plans/engine/callback_sink.h"

namespace nostos {
namespace {

constexpr std::size_t kSmallPush = 256;

class PushSource final : public Source {
 public:
  PushSource(const SourceDescription& declared, const SourceSettings& settings)
      : description(declared), policy(declared, settings.used) {}

  void read(Feed& /*feed*/) override {}
  SourceCounts counts() const override { return policy.counts(); }
  void finish(Output& output) override { policy.finish(output); }
  Time heartbeat() const override { return policy.heartbeat(); }
  Time latest() const override { return policy.latest(); }
  void persist(Archive& archive) override {
    archive(policy, position);
    if (archive.loading()) recovered = position;
  }

  const SourceDescription description;
  OrderPolicy policy;
  std::optional<std::string> position;
  std::optional<std::string> recovered;
};

/// Rows, or a heartbeat.
class PushChunk final : public Chunk {
 public:
  PushChunk(PushSource& source, ArrivedRows rows, Time heartbeat, std::optional<std::string> position)
      : source_(source), rows_(std::move(rows)), heartbeat_(heartbeat), position_(std::move(position)) {}

  bool small() const override { return rows_.batch.size() <= kSmallPush; }
  Batch expectedRows() override { return rows_.rise ? rows_.batch : Batch(); }
  void emit(Output& output) override {
    if (rows_.batch.empty()) {
      source_.policy.advance(heartbeat_, output);
    } else {
      source_.policy.accept(std::move(rows_), output);
    }
    if (position_) source_.position = std::move(position_);
  }

 private:
  PushSource& source_;
  ArrivedRows rows_;
  Time heartbeat_;
  std::optional<std::string> position_;
};

struct InputDefinition final : SourceDefinition {
  explicit InputDefinition(SourceDescription declared) : description(std::move(declared)) {}

  const std::string& name() const override { return description.name; }
  bool isLive() const override { return true; }
  std::unique_ptr<Source> open(const SourceSettings& settings) override {
    return std::make_unique<PushSource>(description, settings);
  }

  SourceDescription description;
};

bool isWellFormed(const Column& column) {
  if (column.hasNulls() && column.nulls.size() != column.size()) return false;
  if (column.type == Type::Boolean) {
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (static_cast<std::uint64_t>(column.integer(row)) > 1 && !column.isNull(row)) return false;
    }
  }
  return column.type != Type::String || column.size() == 0 ||
         (column.words[0] >= 0 && std::ranges::is_sorted(column.words) &&
          column.words.back() <= std::ssize(column.chars));
}

bool holdsInstants(const Column& column, bool allowsNull) {
  if (!column.hasNulls() && column.size() > 0 && risesWithin(column.words, 0, kInfinity)) {
    return isInstant(column.words[0]) && isInstant(column.words.back());
  }
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.isNull(row) ? !allowsNull : !isInstant(column.integer(row))) return false;
  }
  return true;
}

}  // namespace

struct NamedInput::State {
  /// It also keeps the source alive.
  std::shared_ptr<Feed> feed;
  PushSource& source;
  const void* owner;

  [[noreturn]] void reject(std::size_t column, const std::string& cause) const {
    throw DataError(
        fmt::format("input {}, column {}: {}", source.description.name, source.description.schema[column].name, cause));
  }

  void checkWidth(std::size_t given) const {
    const Schema& schema = source.description.schema;
    if (given == schema.size()) return;
    throw DataError(fmt::format("input {} has {} columns ({}), but got {}", source.description.name, schema.size(),
                                fmt::join(columnHeaders(schema), ", "), given));
  }

  Pushed submit(ArrivedRows rows, Time heartbeat, const PushOptions& options) const {
    if (options.wait && isInCallbackOf(owner))
      throw UsageError("a callback must not make a blocking push; pass {.wait = false}");
    const Feed::Result result =
        feed->submit(std::make_unique<PushChunk>(source, std::move(rows), heartbeat, options.position),
                     options.wait ? Feed::Wait::ForRoom : Feed::Wait::Never);
    return result == Feed::Result::Accepted ? Pushed::Accepted
           : result == Feed::Result::Full   ? Pushed::Full
                                            : Pushed::Stopped;
  }
};

const Schema& NamedInput::schema() const { return state_->source.description.schema; }

Duration NamedInput::unit() const { return state_->source.description.unit; }

Pushed NamedInput::push(std::span<const Value> row, const PushOptions& options) const {
  state_->checkWidth(row.size());
  std::vector<ColumnPtr> columns;
  columns.reserve(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    auto column = std::make_shared<Column>(schema()[i].type);
    const auto* count = std::get_if<std::int64_t>(&row[i]);
    if (count != nullptr && column->type == Type::Timestamp) {
      Time time = 0;
      if (__builtin_mul_overflow(*count, state_->source.description.unit, &time) || !isInstant(time)) {
        state_->reject(i, fmt::format("the time {} is out of range; check baseTimeUnit", *count));
      }
      column->appendInteger(time);
    } else {
      try {
        column->appendValue(row[i]);
      } catch (const UsageError& error) {
        state_->reject(i, error.what());
      }
    }
    columns.push_back(std::move(column));
  }
  return pushColumns(std::move(columns), options);
}

Pushed NamedInput::pushColumns(std::vector<ColumnPtr> columns, const PushOptions& options) const {
  state_->checkWidth(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Type type = schema()[i].type;
    if (!columns[i] || (columns[i]->type != type && !(isIntegral(type) && isIntegral(columns[i]->type)))) {
      state_->reject(i, fmt::format("expected a column of type {}", typeName(type)));
    }
    if (columns[i]->size() != columns[0]->size()) state_->reject(i, "it is not as long as the first column");
    if (!isWellFormed(*columns[i])) state_->reject(i, "its words, nulls and chars do not fit together");
  }
  const std::size_t count = columns[0]->size();
  ArrivedRows rows = state_->source.policy.arrive(std::move(columns), count);
  for (std::size_t i = 0; i < rows.batch.columns.size(); ++i) {
    const bool isStart = i == state_->source.description.startColumn;
    if (schema()[i].type == Type::Timestamp && !(isStart && rows.rise) &&
        !holdsInstants(rows.batch.column(i), !isStart))
      state_->reject(i, "a start must not be null, and a time must lie in the years 1685 to 2254");
  }
  return state_->submit(std::move(rows), kBeginning, options);
}

Pushed NamedInput::heartbeat(Timestamp time, const PushOptions& options) const {
  const SourceDescription& source = state_->source.description;
  if (!source.startColumn)
    throw UsageError(fmt::format("input {} is a table and has no time; end it instead", source.name));
  if (!isInstant(time.nanoseconds))
    throw DataError(fmt::format("input {}: the heartbeat is out of range", source.name));
  return state_->submit({}, time.nanoseconds, options);
}

void NamedInput::end() const { state_->feed->end(); }

const std::optional<std::string>& NamedInput::recoveredPosition() const { return state_->source.recovered; }

NamedInput namedInputFor(std::shared_ptr<Feed> feed, Source& source, const void* owner) {
  return NamedInput(
      std::make_shared<NamedInput::State>(NamedInput::State{std::move(feed), static_cast<PushSource&>(source), owner}));
}

PlanNode asInput(PlanNode node, SourceDescription description) {
  node.kind = "INPUT";
  node.files.clear();
  node.outputs = description.ports();
  node.timing = share(description.timing());
  node.source = std::make_shared<InputDefinition>(std::move(description));
  return node;
}

bool isInput(const PlanNode& node) { return dynamic_cast<const InputDefinition*>(node.source.get()) != nullptr; }

Catalogue withInput(Catalogue catalogue) {
  if (catalogue.operators().contains("input")) return catalogue;
  catalogue.add(OperatorSpec{.name = "INPUT",
                             .family = kConnectorFamily,
                             .help = "The rows that an embedding program pushes. Port 1 has the late ones.",
                             .example = "readings = INPUT({schema=[['ts', 'StartTimestamp'], ['temp', 'Double']]})",
                             .parameters = sourceParameters(),
                             .minInputs = 0,
                             .maxInputs = 0,
                             .bind = [](const Call& call) { return asInput(call.node(), describeSource(call)); }});
  return catalogue;
}

}  // namespace nostos
