// What the first records of delimited text show about its layout.
#pragma once

#include "connectors/csv/csv_input.h"

namespace nostos {

class CsvSample {
 public:
  /// Guesses only what the options leave open. Throws DataError if the sample, which must outlive this, is empty.
  CsvSample(const Sample& sample, Options& options);

  /// The options, with the guesses in place of those that are not set.
  const CsvSettings& settings() const { return csv_; }
  /// The columns of the header, where an empty name is no column. Without a header they are c1, c2 and so on.
  std::vector<std::string> names() const;
  /// From the first record with values on.
  std::string_view data() const { return text_.substr(dataRow() < rows_.size() ? rows_[dataRow()].place : end_); }
  /// The line of the header or first record, for messages.
  std::size_t line() const;
  /// Whether the lines are free text rather than a table.
  bool isPlainLog() const;

 private:
  struct Row {
    std::size_t place;
    std::vector<std::string_view> fields;
    bool isComment;
  };

  std::vector<Row> rowsBy(char delimiter) const;
  bool findByName(std::span<const char> delimiters, std::string_view name);
  void findCommonestShape(std::span<const char> delimiters);
  void findAlignedShape();
  void findFirstFullRow();
  void findHeaderRow();
  void findUnnamedColumn();
  void findUnitRows();
  void findComments();
  void findPadding();

  std::size_t dataRow() const { return first_ + (csv_.header ? 1 + csv_.unitRows : 0); }
  /// Whether it is a number or a time, or stands for a missing one.
  bool isValue(std::string_view field) const;
  bool holdsNames(const Row& row) const;
  /// Whether nearly all full rows from `from` on have a value in that field.
  bool holdsValues(std::size_t field, std::size_t from) const;
  bool anyHoldsValues(std::size_t from) const;
  double shareOfFullRows() const;

  const Sample& sample_;
  std::string_view text_;
  bool asReleased_;

  CsvSettings csv_;
  /// The first records that are not blank, and where they end.
  std::vector<Row> rows_;
  std::size_t end_ = 0;
  /// The commonest number of fields.
  std::size_t width_ = 1;
  /// The header, or the first full record past any titles.
  std::size_t first_ = 0;
};

}  // namespace nostos
