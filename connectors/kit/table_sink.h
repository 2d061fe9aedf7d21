// Rows into a table of an SQL database, exactly once.
//
// Under checkpoints each row gets the next number of its sink in the column `nostos_row`, and a checkpoint holds that
// number. A run that resumes deletes the rows from there on, as a file is cut back. Each sink begins at a random
// number, so several can share a table.
#pragma once

#include <span>

#include "nostos/connector.h"
#include "nostos/error.h"
#include "nostos/waiting.h"

namespace nostos {

/// Trying again may help.
struct DatabaseUnavailable : IoError {
  using IoError::IoError;
};

/// A connection. Each member throws IoError.
class Database {
 public:
  using Row = std::vector<Value>;

  virtual ~Database() = default;
  virtual std::string_view nameOf(Type type) const = 0;
  virtual void execute(const std::string& statement) = 0;
  /// None if there is no such table.
  virtual std::vector<std::string> columnsOf(const std::string& table) = 0;
  /// Inserts the first rows, all of them or none, and returns their number. `opening` ends with VALUES.
  virtual std::size_t insert(const std::string& opening, std::span<const Row> rows) = 0;
  /// Returns once no earlier connection of this writer can still commit.
  virtual void lock(std::int64_t /*writer*/) {}
};

using Connector = std::function<std::unique_ptr<Database>(const Interruption&)>;

/// In double quotes.
std::string sqlNameOf(std::string_view name);

/// `table` is the table's name as a statement spells it.
RowSinkOpener bindTableSink(Options& options, std::string table, Connector connect);
/// Those that every such sink has, after a database's own.
std::vector<ParameterSpec> tableParametersAfter(std::vector<ParameterSpec> own);

}  // namespace nostos
