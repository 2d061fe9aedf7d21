#include "bindings/c/arrow_source.h"

#include <fmt/format.h>

#include "connectors/endpoints.h"
#include "connectors/file_reading/row_sorter.h"
#include "connectors/sources/order_policy.h"
#include "nostos/options.h"
#include "nostos/text.h"
#include "nostos/timing.h"
#include "plans/physical/physical_plan.h"

namespace nostos::c {
namespace {

struct ArrowDefinition final : SourceDefinition {
  const std::string& name() const override { return description.name; }
  bool isLive() const override { return false; }
  bool isReadAnewByEachQuery() const override { return isInMemory; }
  std::unique_ptr<Source> open(const SourceSettings& settings) override;

  std::shared_ptr<ArrowTable> table;
  SourceDescription description;
  bool sorts = false;
  bool isInMemory = false;
};

class ArrowSource final : public Source {
 public:
  ArrowSource(ArrowDefinition definition, const SourceSettings& settings)
      : definition_(std::move(definition)),
        source_(definition_.description),
        policy_(source_, settings.used),
        budget_(settings.memoryLimit / 4) {
    for (std::size_t i = 0; i < source_.schema.size(); ++i) {
      if (policy_.needed()[i] && definition_.table->columns()[i].type()) wanted_.push_back(i);
    }
  }

  void read(Feed& feed) override {
    ArrowScan scan = definition_.table->scan(wanted_);
    columns_ = scan.columns;
    skipped_ = policy_.counts().rows;
    if (definition_.sorts ? readSorted(scan, feed) : readInOrder(scan, feed)) feed.end();
  }

  SourceCounts counts() const override { return policy_.counts(); }
  void finish(Output& output) override { policy_.finish(output); }
  Time heartbeat() const override { return policy_.heartbeat(); }
  Time latest() const override { return policy_.latest(); }
  void persist(Archive& archive) override { archive(policy_); }

 private:
  using Columns = std::vector<Column>;

  struct Stretch final : Chunk {
    Stretch(OrderPolicy& owner, std::size_t count, std::function<Columns()> copier)
        : policy(owner), rows(count), copy(std::move(copier)) {}

    void decode() override {
      std::vector<ColumnPtr> columns;
      for (Column& column : copy()) columns.push_back(column.size() > 0 ? share(std::move(column)) : nullptr);
      arrived = policy.arrive(std::move(columns), rows);
    }
    Batch expectedRows() override { return arrived.rise ? arrived.batch : Batch(); }
    void emit(Output& output) override { policy.accept(std::move(arrived), output); }

    OrderPolicy& policy;
    std::size_t rows;
    std::function<Columns()> copy;
    ArrivedRows arrived;
  };

  Columns copyOf(const ArrowArray& batch, std::int64_t first, std::int64_t count) const {
    Columns values;
    for (const Field& field : source_.schema) values.emplace_back(field.type);
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      try {
        values[wanted_[i]] = columns_[i].read(batch, first, count, values[wanted_[i]].type, source_.unit);
      } catch (const DataError& error) {
        definition_.table->noteUnfit(wanted_[i], fmt::format("{}, {}", source_.name, error.what()));
      }
    }
    // An engine that takes later queries asks for all columns, even for those that none may read.
    for (std::size_t i = 0; i < values.size(); ++i) {
      while (policy_.needed()[i] && std::ssize(values[i]) < count) values[i].appendNull();
    }
    return values;
  }

  /// How many of the next rows a checkpoint has had already.
  std::size_t pass(std::size_t rows) {
    const std::size_t passed = std::min<std::uint64_t>(rows, skipped_);
    skipped_ -= passed;
    return passed;
  }

  bool submit(Feed& feed, std::size_t rows, std::function<Columns()> copy) {
    return feed.submit(std::make_unique<Stretch>(policy_, rows, std::move(copy)), Feed::Wait::ForTurn) ==
           Feed::Result::Accepted;
  }

  bool readInOrder(ArrowScan& scan, Feed& feed) {
    return forEachStretch(scan, [&](const ArrowBatch& batch, std::int64_t first, std::int64_t count) {
      const std::int64_t rest = count - static_cast<std::int64_t>(pass(count));
      return rest == 0 || submit(feed, rest, [=, this] { return copyOf(*batch, first + count - rest, rest); });
    });
  }

  bool readSorted(ArrowScan& scan, Feed& feed) {
    constexpr std::size_t kRows = 8192;
    RowSorter sorter(source_.schema, policy_.needed(), *source_.startColumn, budget_);
    const bool isWhole = forEachStretch(scan, [&](const ArrowBatch& batch, std::int64_t first, std::int64_t count) {
      sorter.add(copyOf(*batch, first, count), count);
      return !feed.stopped();
    });
    if (!isWhole) return false;
    sorter.sort();
    while (true) {
      const auto gathered = std::make_shared<BatchBuilder>(source_.schema, policy_.needed());
      std::size_t rows = 0;
      for (RowSorter::Rows next; rows < kRows && (next = sorter.next()).end > next.begin;) {
        const std::size_t count = std::min(next.end - next.begin, kRows - rows);
        const std::size_t passed = pass(count);
        for (const std::size_t i : gathered->kept())
          gathered->column(i).appendRange((*next.columns)[i], next.begin + passed, next.begin + count);
        rows += count - passed;
        sorter.take(count);
      }
      if (rows == 0) return true;
      const auto copy = [gathered, width = source_.schema.size()] {
        Columns values;
        for (std::size_t i = 0; i < width; ++i) values.push_back(std::move(gathered->column(i)));
        return values;
      };
      if (!submit(feed, rows, copy)) return false;
    }
  }

  ArrowDefinition definition_;
  const SourceDescription& source_;
  OrderPolicy policy_;
  std::size_t budget_;
  /// The positions of the columns that are read, and where the scan has them.
  std::vector<std::size_t> wanted_;
  std::vector<ArrowColumn> columns_;
  std::uint64_t skipped_ = 0;
};

std::unique_ptr<Source> ArrowDefinition::open(const SourceSettings& settings) {
  return std::make_unique<ArrowSource>(*this, settings);
}

/// Unless it is named, the time is the first column of times that has one in every row.
void chooseTime(Options& options, ArrowDefinition& definition) {
  SourceDescription& source = definition.description;
  const auto tryColumn = [&](std::size_t column) {
    const ArrowTable::TimeSurvey survey = definition.table->surveyTime(column, source.unit);
    if (!survey.problem.empty()) return survey.problem;
    source.startColumn = column;
    source.schema[column].type = Type::Timestamp;
    definition.sorts = !survey.isSorted;
    return std::string();
  };
  if (const Literal* given = options.find("time")) {
    const std::string problem = given->asString().empty() ? "" : tryColumn(findColumn(source.schema, *given));
    if (!problem.empty()) throw DataError(fmt::format("the time of {}, {}", source.name, problem));
    return;
  }
  for (const char* format : {"ts", "td"}) {
    for (std::size_t i = 0; i < source.schema.size() && !source.startColumn; ++i) {
      if (definition.table->columns()[i].format.starts_with(format)) tryColumn(i);
    }
  }
}

PlanNode bindArrowSource(const Call& call, const std::shared_ptr<ArrowTable>& table) {
  Options options(call);
  const auto definition = std::make_shared<ArrowDefinition>();
  definition->table = table;
  definition->isInMemory = call.find("table") != nullptr;
  SourceDescription& source = definition->description;
  source = {.name = options.text("source", call.statementName), .unit = options.unit()};
  if (table->columns().empty()) call.fail(source.name + " has no columns");
  for (const ArrowColumn& column : table->columns()) {
    // pandas adds an index that has no name under one of these.
    const bool isIndex = column.name().starts_with("__index_level_");
    source.schema.push_back({.name = column.name(),
                             .type = column.type().value_or(Type::String),
                             .qualifiers = {source.name},
                             .unit = column.isDuration() ? source.unit : 0,
                             .isHidden = isIndex});
  }
  chooseTime(options, *definition);
  PlanNode node = call.node();
  node.identity += ":" + source.name;
  node.outputs = source.ports();
  node.timing = share(source.timing());
  node.source = definition;
  return node;
}

}  // namespace

OperatorSpec arrowSourceSpec(const std::string& name, const std::string& locator,
                             std::function<std::shared_ptr<ArrowTable>(const Literal&)> find) {
  return {.name = name,
          .help = "Rows that the host has as Arrow.",
          .parameters = {{locator, "name", "Which.", true},
                         {"source", "name", "Its name in statistics."},
                         {"time", "column", "The column that gives the starts, or '' for a table."},
                         {"baseTimeUnit", "unit", "What a number means as a time or a duration."}},
          .minInputs = 0,
          .maxInputs = 0,
          .bind = [locator, find = std::move(find)](const Call& call) {
            return bindArrowSource(call, find(call.get(locator)));
          }};
}

std::map<std::string, ArrowInput> arrowInputsOf(const PreparedQuery& query) {
  const PhysicalPlan plan = makePhysicalPlan(query.sinks, {{false, false}});
  std::map<std::string, ArrowInput> inputs;
  for (const PlanNodePtr& node : plan.nodes) {
    const auto* definition = dynamic_cast<const ArrowDefinition*>(node->source.get());
    if (definition == nullptr) continue;
    const SourceDescription& source = definition->description;
    const ColumnSet& read = plan.use.at(node.get()).outputs[0];
    for (std::size_t i = 0; i < read.size(); ++i) {
      const ArrowColumn& column = definition->table->columns()[i];
      if (read[i] || i == source.startColumn) definition->table->noteRead(i);
      if (!read[i] || column.type()) continue;
      const std::string fault = column.format.starts_with("+u")
                                    ? "values are of several types"
                                    : fmt::format("Arrow format '{}' Nostos lacks", excerpt(column.format));
      throw PlanError({}, fmt::format("the query reads the column '{}' of {}, whose {}; leave it out or convert it",
                                      excerpt(column.name()), source.name, fault));
    }
    inputs[source.name] = {definition->table, source.schema, source.startColumn, source.unit, read};
  }
  return inputs;
}

}  // namespace nostos::c
