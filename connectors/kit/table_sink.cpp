#include "connectors/kit/table_sink.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "nostos/clock.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr const char* kRowColumn = "nostos_row";
/// More than a sink writes between two checkpoints.
constexpr std::int64_t kMostRowsCutBack = std::int64_t{1} << 32;

struct TableSettings {
  std::string table;
  Schema schema;
  Duration retryFor;
  Connector connect;
};

std::int64_t randomRowNumber() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(0, INT64_MAX / 2)(device);
}

class TableSink final : public Sink {
 public:
  TableSink(TableSettings settings, const RowSinkSettings& run)
      : settings_(std::move(settings)),
        notify_(run.notify),
        numbersRows_(run.isCheckpointed),
        database_(settings_.connect(interruption_)) {
    prepareTable();
    database_->lock(writer_);
  }

  void write(const Input& input) override {
    const Batch& batch = input.batch();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      Database::Row& values = rows_.emplace_back();
      for (std::size_t column = 0; column < settings_.schema.size(); ++column)
        values.push_back(batch.column(column).value(row));
      if (numbersRows_) values.emplace_back(next_ + std::ssize(rows_) - 1);
    }
  }

  bool tryFlush() override { return rows_.empty(); }

  void flush() override {
    const std::vector<Database::Row> rows = std::exchange(rows_, {});
    std::span<const Database::Row> left = rows;
    try {
      while (!left.empty()) left = left.subspan(insertSome(left));
    } catch (const IoError&) {
      undelivered_ += left.size();
      if (!interruption_.triggered()) throw;
    }
  }

  void close() override { database_.reset(); }
  void interrupt() override { interruption_.trigger(); }
  std::uint64_t undelivered() const override { return undelivered_; }

  void persist(Archive& archive) override {
    archive(writer_, next_);
    if (archive.loading()) cutBack();
  }

 private:
  void prepareTable() {
    Schema columns = settings_.schema;
    if (numbersRows_) columns.push_back({kRowColumn, Type::Long});
    std::vector<std::string> existing = database_->columnsOf(settings_.table);
    if (existing.empty()) {
      std::vector<std::string> definitions;
      for (const Field& column : columns) definitions.push_back(definitionOf(column));
      database_->execute(
          fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", settings_.table, fmt::join(definitions, ", ")));
      existing = database_->columnsOf(settings_.table);
    }
    std::vector<std::string> names;
    for (const Field& column : columns) {
      auto found = std::ranges::find(existing, column.name);
      if (found == existing.end())
        found = std::ranges::find_if(existing, [&](const std::string& name) { return sameName(name, column.name); });
      if (found == existing.end()) {
        throw IoError(fmt::format("the table {0} lacks a column{1}; add it with ALTER TABLE {0} ADD COLUMN {2}",
                                  settings_.table, column.name == kRowColumn ? " that a state directory needs" : "",
                                  definitionOf(column)));
      }
      names.push_back(sqlNameOf(*found));
    }
    opening_ = fmt::format("INSERT INTO {} ({}) VALUES", settings_.table, fmt::join(names, ", "));
  }

  std::string definitionOf(const Field& column) const {
    return fmt::format("{} {}", sqlNameOf(column.name), database_->nameOf(column.type));
  }

  void cutBack() {
    database_->lock(writer_);
    database_->execute(fmt::format("DELETE FROM {} WHERE {} BETWEEN {} AND {}", settings_.table, kRowColumn, next_,
                                   next_ + kMostRowsCutBack));
  }

  std::size_t insertSome(std::span<const Database::Row> rows) {
    constexpr Duration kPause = 200 * kMillisecond;
    for (std::optional<Time> failingSince;;) {
      try {
        if (!database_) {
          database_ = settings_.connect(interruption_);
          // The lost connection may have committed without saying so.
          if (numbersRows_) cutBack();
        }
        const std::size_t count = database_->insert(opening_, rows);
        next_ += static_cast<std::int64_t>(count);
        if (failingSince) notify_("regained", "can write again");
        return count;
      } catch (const DatabaseUnavailable& error) {
        database_.reset();
        if (!failingSince) notify_("lost", fmt::format("{}; it goes on trying", error.what()));
        failingSince = failingSince.value_or(steadyNow());
        if (steadyNow() - *failingSince >= settings_.retryFor || !interruption_.sleep(kPause)) throw;
      }
    }
  }

  TableSettings settings_;
  Notify notify_;
  bool numbersRows_;
  Interruption interruption_;
  std::unique_ptr<Database> database_;
  std::string opening_;
  /// The number of its very first row, and of the next that the database will get.
  std::int64_t writer_ = randomRowNumber();
  std::int64_t next_ = writer_;
  std::vector<Database::Row> rows_;
  std::atomic<std::uint64_t> undelivered_ = 0;
};

}  // namespace

std::string sqlNameOf(std::string_view name) {
  return '"' + absl::StrReplaceAll(std::string(name), {{"\"", "\"\""}}) + '"';
}

RowSinkOpener bindTableSink(Options& options, std::string table, Connector connect) {
  TableSettings settings{std::move(table), options.call().input().schema, options.delay("retryFor", kMinute),
                         std::move(connect)};
  const std::vector<std::string> names = columnHeaders(settings.schema);
  for (std::size_t i = 0; i < names.size(); ++i) settings.schema[i].name = names[i];
  return [settings](const RowSinkSettings& run) { return std::make_unique<TableSink>(settings, run); };
}

std::vector<ParameterSpec> tableParametersAfter(std::vector<ParameterSpec> own) {
  own.push_back(ParameterSpec{"table", "name", "A database: the table, which is made if it is missing."}.locating());
  own.push_back(
      ParameterSpec::of(ParameterSpec::Role::TimeSpan, "retryFor",
                        "A database: how long it may be away or locked before the run fails. 1 minute by default."));
  return own;
}

}  // namespace nostos
