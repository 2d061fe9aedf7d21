#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <cmath>
#include <map>

#include "connectors/builtin_connectors.h"
#include "connectors/kit/table_sink.h"
#include "nostos/options.h"
#include "nostos/tcp.h"
#include "nostos/text.h"

namespace nostos {
namespace {

struct PostgresSettings {
  std::string server;
  /// By libpq's keywords.
  std::map<std::string, std::string> connection;
  Secret password;
  Duration connectTimeout;
};

std::optional<std::string> postgresTextOf(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return fmt::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return std::isnan(*real) ? "NaN" : fmt::to_string(*real);
  if (const auto* time = std::get_if<Timestamp>(&value)) return isoTimeText(time->nanoseconds);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return std::nullopt;
  // The server takes neither a zero byte nor what is not UTF-8.
  return isUtf8(*text) && text->find('\0') == std::string::npos ? *text : excerpt(*text, text->size());
}

/// It never blocks within the library, so that every wait can be interrupted.
class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const PostgresSettings& settings, const Interruption& interruption)
      : server_(settings.server), interruption_(interruption) {
    std::map<std::string, std::string> all = settings.connection;
    if (settings.password) all["password"] = settings.password.value();
    std::vector<const char*> keywords;
    std::vector<const char*> values;
    for (const auto& [keyword, value] : all) {
      keywords.push_back(keyword.c_str());
      values.push_back(value.c_str());
    }
    keywords.push_back(nullptr);
    connection_.reset(PQconnectStartParams(keywords.data(), values.data(), 0));
    if (PQstatus(connection_.get()) == CONNECTION_BAD) failAsUnavailable();
    for (PostgresPollingStatusType state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;
         state = PQconnectPoll(connection_.get())) {
      if (state == PGRES_POLLING_FAILED) failAsUnavailable();
      await(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, settings.connectTimeout);
    }
    PQsetnonblocking(connection_.get(), 1);
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }

  std::string_view nameOf(Type type) const override {
    switch (type) {
      case Type::Boolean: return "boolean";
      case Type::Double: return "double precision";
      case Type::String: return "text";
      case Type::Timestamp: return "timestamptz";
      default: return "bigint";
    }
  }

  void execute(const std::string& statement) override { run(statement, {}); }

  std::vector<std::string> columnsOf(const std::string& table) override {
    const Result result =
        run("SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped",
            {table});
    std::vector<std::string> names(PQntuples(result.get()));
    for (std::size_t row = 0; row < names.size(); ++row)
      names[row] = PQgetvalue(result.get(), static_cast<int>(row), 0);
    return names;
  }

  std::size_t insert(const std::string& opening, std::span<const Row> rows) override {
    constexpr std::size_t kMostValues = 10'000;
    rows = rows.first(std::min(rows.size(), kMostValues / rows[0].size()));
    std::string statement = opening;
    Parameters parameters;
    for (const Row& row : rows) {
      statement += parameters.empty() ? " (" : ",(";
      for (const Value& value : row) {
        parameters.push_back(postgresTextOf(value));
        fmt::format_to(std::back_inserter(statement), "${}{}", parameters.size(), &value == &row.back() ? ')' : ',');
      }
    }
    run(statement, parameters);
    return rows.size();
  }

  void lock(std::int64_t writer) override { execute(fmt::format("SELECT pg_advisory_lock({})", writer)); }

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;
  using Parameters = std::vector<std::optional<std::string>>;

  std::string describe(std::string cause) const {
    absl::RemoveExtraAsciiWhitespace(&cause);
    return fmt::format("cannot write to PostgreSQL at {}: {}", server_, excerpt(cause, 400));
  }

  [[noreturn]] void failAsUnavailable() const {
    throw DatabaseUnavailable(describe(PQerrorMessage(connection_.get())));
  }

  void await(short events, std::optional<Duration> timeout = std::nullopt) const {
    if (interruption_.waitFor(PQsocket(connection_.get()), events, timeout) != Interruption::Outcome::Ready)
      throw DatabaseUnavailable(describe("no answer came"));
  }

  Result run(const std::string& statement, const Parameters& parameters) const {
    PGconn* connection = connection_.get();
    std::vector<const char*> values;
    for (const std::optional<std::string>& parameter : parameters)
      values.push_back(parameter ? parameter->c_str() : nullptr);
    if (PQsendQueryParams(connection, statement.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                          nullptr, nullptr, 0) == 0)
      failAsUnavailable();
    Result last(nullptr, PQclear);
    while (true) {
      for (int unsent = 0; (unsent = PQflush(connection)) != 0 || PQisBusy(connection) != 0;) {
        if (unsent < 0) failAsUnavailable();
        await(unsent > 0 ? POLLIN | POLLOUT : POLLIN);
        if (PQconsumeInput(connection) == 0) failAsUnavailable();
      }
      Result next(PQgetResult(connection), PQclear);
      if (!next) return last;
      check(*next);
      last = std::move(next);
    }
  }

  void check(const PGresult& result) const {
    if (PQresultStatus(&result) == PGRES_COMMAND_OK || PQresultStatus(&result) == PGRES_TUPLES_OK) return;
    const char* state = PQresultErrorField(&result, PG_DIAG_SQLSTATE);
    if (state == nullptr) failAsUnavailable();
    const std::string problem = describe(PQresultErrorField(&result, PG_DIAG_MESSAGE_PRIMARY));
    // The classes of connections, of conflicts, of resources and of shutdowns.
    for (const char* passing : {"08", "40", "53", "57"}) {
      if (std::string_view(state).starts_with(passing)) throw DatabaseUnavailable(problem);
    }
    throw IoError(problem);
  }

  std::string server_;
  const Interruption& interruption_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

RowSinkOpener bindPostgresSink(Options& options) {
  PostgresSettings settings{
      options.get("server").asString(), {}, options.secret("passwordEnv"), connectTimeoutOption(options)};
  const std::size_t colon = settings.server.ends_with(']') ? std::string::npos : settings.server.rfind(':');
  const std::string caFile = options.text("caFile");
  const bool verifies = options.flag("tls", !caFile.empty());
  // libpq passes over an empty value.
  settings.connection = {{"host", absl::StrReplaceAll(settings.server.substr(0, colon), {{"[", ""}, {"]", ""}})},
                         {"port", colon == std::string::npos ? "5432" : settings.server.substr(colon + 1)},
                         {"dbname", options.text("database")},
                         {"user", options.text("user")},
                         {"sslmode", verifies ? "verify-full" : ""},
                         {"sslrootcert", verifies && caFile.empty() ? "/etc/ssl/certs/ca-certificates.crt" : caFile},
                         {"client_encoding", "UTF8"},
                         {"application_name", "nostos"},
                         {"keepalives_idle", "30"},
                         {"tcp_user_timeout", "60000"}};
  std::vector<std::string> names = absl::StrSplit(options.get("table").asString(), absl::MaxSplits('.', 1));
  for (std::string& name : names) name = sqlNameOf(name);
  return bindTableSink(options, fmt::format("{}", fmt::join(names, ".")), [settings](const Interruption& interruption) {
    return std::make_unique<PostgresDatabase>(settings, interruption);
  });
}

}  // namespace

TransportSpec postgresqlTransport() {
  using Role = ParameterSpec::Role;
  return {
      .name = "PostgreSQL",
      .help = "Adds rows to a table in PostgreSQL. It takes no `protocol`.",
      .sinkParameters = tableParametersAfter(
          {ParameterSpec::of(Role::Address, "server", "PostgreSQL: host:port, or the folder of its socket.").locating(),
           ParameterSpec{"database", "name", "PostgreSQL: by default the user's name."}.locating(),
           {"user", "name", "PostgreSQL: the user."},
           ParameterSpec::of(Role::Secret, "passwordEnv",
                             "PostgreSQL: the environment variable that holds the password."),
           {"tls", "Boolean", "PostgreSQL: insists on TLS, and checks the server's certificate."},
           ParameterSpec::of(Role::FileRead, "caFile",
                             "PostgreSQL: the certificates to trust in place of the system's."),
           connectTimeoutParameter()}),
      .bindRowSink = bindPostgresSink};
}

}  // namespace nostos
