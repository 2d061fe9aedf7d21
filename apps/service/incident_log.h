// An alert's first incidents, each with both of its rows, and the totals of all.
#pragma once

#include <map>

#include "apps/service/shown_stream.h"

namespace nostos {

class IncidentLog {
 public:
  IncidentLog(const Schema& schema, std::size_t keys) : keys_(keys), kept_(schema) {}

  void append(const Batch& batch);
  Batch rows() const { return BatchBuilder(kept_).take(); }
  /// A JSON object: their `count`, the `seconds` that those fired which have ended, and when the `open` ones fired.
  std::string totalsText() const;

 private:
  struct Open {
    Time fired;
    bool isKept;
  };

  std::size_t keys_;
  BatchBuilder kept_;
  std::size_t keptBytes_ = 0;
  /// By key and `since`.
  std::multimap<std::pair<std::string, Time>, Open> open_;
  std::uint64_t count_ = 0;
  double seconds_ = 0;
};

}  // namespace nostos
