// The rows that the service has kept of a stream, as the input of another engine.
#pragma once

#include "apps/service/recent_rows.h"
#include "nostos/engine.h"

namespace nostos {

class KeptInput {
 public:
  /// Each of one engine has another `number`.
  KeptInput(const Engine& engine, const RecentRows& rows, std::size_t number);

  /// With the name, columns and intervals of the running one.
  const Stream& stream() const { return stream_; }
  void push(Engine& engine) const;

 private:
  std::string inputName_;
  std::vector<Batch> batches_;
  Stream stream_;
};

}  // namespace nostos
