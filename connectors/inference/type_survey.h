// Finds the narrowest type that holds every value of each column without loss.
#pragma once

#include <map>

#include "connectors/inference/doubtful_columns.h"
#include "connectors/kit/nearby_times.h"
#include "nostos/format.h"

namespace nostos {

class TypeSurvey final : public Survey {
 public:
  explicit TypeSurvey(ValueReader values) : values_(std::move(values)) {}

  /// Shows it a sample, which must outlive it.
  void run(const FormatSpec& format, Options& options, const Sample& sample);

  Schema schema() const;
  /// The first few values of a column that were shown as text.
  const std::vector<std::string>& examples(std::size_t column) const { return columns_[column].examples; }
  /// Nothing unless the column is text that was probably meant otherwise.
  std::optional<DoubtfulColumn> doubtAbout(std::size_t column) const;

  std::size_t column(const std::string& name, bool exactly) override;
  void seeText(std::size_t column, std::string_view text) override;
  void seeType(std::size_t column, Type type) override;
  std::optional<Type> typeOf(std::size_t column) const override { return columns_[column].type; }
  ValueReader& values() override { return values_; }

 private:
  struct Seen {
    std::string name;
    std::optional<Type> type{};
    std::vector<std::string> examples{};
    std::size_t values = 0;
    std::size_t typed = 0;
    std::size_t withDigits = 0;
    std::size_t indented = 0;
    /// The first value that is only text, and the sample that has it.
    std::string odd{};
    const Sample* oddSample = nullptr;
    std::optional<NearbyTimes> times{};
  };

  /// A short cut for a value that changes nothing about the column's type.
  bool plainlyFits(Seen& seen, std::string_view text);

  ValueReader values_;
  const Sample* sample_ = nullptr;
  Buffer<char> copy_;
  std::vector<Seen> columns_;
  std::multimap<std::string, std::size_t> byName_;
};

}  // namespace nostos
