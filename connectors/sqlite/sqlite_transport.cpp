#include <fmt/format.h>
#include <sqlite3.h>

#include "connectors/builtin_connectors.h"
#include "connectors/kit/table_sink.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// As SQLite's own functions spell it. Without a final Z, texts sort as their times do.
std::string sortableTimeOf(Time time) {
  std::string text = isoTimeText(time);
  text[text.find('T')] = ' ';
  text.pop_back();
  return text;
}

class SqliteDatabase final : public Database {
 public:
  explicit SqliteDatabase(std::string path) : path_(std::move(path)) {
    constexpr int kMillisecondsOfPatience = 2000;
    sqlite3* opened = nullptr;
    // A name such as ":memory:" or "file:x" would otherwise mean something else.
    const int result = sqlite3_open((path_.starts_with('/') ? path_ : "./" + path_).c_str(), &opened);
    connection_.reset(opened);
    check(result);
    sqlite3_busy_timeout(opened, kMillisecondsOfPatience);
    // In a new file, readers and the writer shall not wait for each other.
    if (firstColumnOf("PRAGMA page_count") == std::vector<std::string>{"0"}) firstColumnOf("PRAGMA journal_mode = WAL");
  }

  std::string_view nameOf(Type type) const override {
    if (type == Type::Double) return "REAL";
    return type == Type::String || type == Type::Timestamp ? "TEXT" : "INTEGER";
  }

  void execute(const std::string& statement) override { firstColumnOf(statement); }

  std::vector<std::string> columnsOf(const std::string& table) override {
    return textsOf(fmt::format("PRAGMA table_info({})", table), 1);
  }

  std::size_t insert(const std::string& opening, std::span<const Row> rows) override {
    const Statement statement =
        prepared(fmt::format("{} ({})", opening, fmt::join(std::vector(rows[0].size(), '?'), ", ")));
    execute("BEGIN IMMEDIATE");
    for (const Row& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) check(bind(statement.get(), static_cast<int>(i + 1), row[i]));
      check(sqlite3_step(statement.get()));
      sqlite3_reset(statement.get());
    }
    execute("COMMIT");
    return rows.size();
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  int check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
    const std::string problem = fmt::format("cannot write {}: {}", path_, sqlite3_errmsg(connection_.get()));
    if (result == SQLITE_BUSY) throw DatabaseUnavailable(problem);
    throw IoError(problem);
  }

  Statement prepared(const std::string& text) const {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), text.c_str(), -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  std::vector<std::string> textsOf(const std::string& query, int column) const {
    const Statement statement = prepared(query);
    std::vector<std::string> texts;
    while (check(sqlite3_step(statement.get())) == SQLITE_ROW)
      texts.emplace_back(reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), column)));
    return texts;
  }

  std::vector<std::string> firstColumnOf(const std::string& query) const { return textsOf(query, 0); }

  static int bind(sqlite3_stmt* statement, int position, const Value& value) {
    const auto bindText = [&](const std::string& text) {
      return sqlite3_bind_text64(statement, position, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    };
    if (const auto* truth = std::get_if<bool>(&value)) return sqlite3_bind_int(statement, position, *truth ? 1 : 0);
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return sqlite3_bind_int64(statement, position, *whole);
    if (const auto* real = std::get_if<double>(&value)) return sqlite3_bind_double(statement, position, *real);
    if (const auto* text = std::get_if<std::string>(&value)) return bindText(*text);
    if (const auto* time = std::get_if<Timestamp>(&value)) return bindText(sortableTimeOf(time->nanoseconds));
    return sqlite3_bind_null(statement, position);
  }

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

RowSinkOpener bindSqliteSink(Options& options) {
  const std::string path = options.get("filename").asString();
  if (path == "-") options.get("filename").fail("a database needs a file");
  return bindTableSink(options, sqlNameOf(options.get("table").asString()),
                       [path](const Interruption&) { return std::make_unique<SqliteDatabase>(path); });
}

}  // namespace

TransportSpec sqliteTransport() {
  return {.name = "SQLite",
          .help = "Adds rows to a table in an SQLite file. It takes no `protocol`.",
          .sinkParameters = tableParametersAfter(
              {ParameterSpec::of(ParameterSpec::Role::FileWritten, "filename", "SQLite: the database.").locating()}),
          .bindRowSink = bindSqliteSink};
}

}  // namespace nostos
