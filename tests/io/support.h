// What the tests of sources and sinks share.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "connectors/endpoints.h"
#include "connectors/kit/descriptor.h"
#include "nostos/engine.h"
#include "nostos/tcp.h"

namespace nostos {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

/// A path in a folder that is removed when the tests end.
std::string scratchPath(const std::string& name);
std::string writeFile(const std::string& name, std::string_view bytes);
void appendToFile(const std::string& path, std::string_view bytes);
std::string readFile(const std::string& path);

/// Runs a source on the calling thread, and keeps each port's rows as "start: values", in milliseconds.
class Recording final : public Feed, public Output {
 public:
  std::array<Lines, 3> ports;
  std::string error;
  SourceCounts counts;
  /// After this many chunks the feed stops.
  std::size_t chunksLeft = SIZE_MAX;

  const Lines& rows() const { return ports[0]; }
  Recording& run(Source& source);

  Result submit(std::unique_ptr<Chunk> chunk, Wait wait) override;
  void end() override { source_->finish(*this); }
  bool stopped() const override { return chunksLeft == 0; }

  void emit(Batch batch, std::size_t port) override;
  void close(Time /*token*/, Time /*end*/) override {}
  void countFailures(std::size_t /*values*/) override {}
  void countLate(std::size_t /*rows*/) override {}
  void checkMemory(std::size_t /*bytes*/) override {}
  std::size_t batchRows() const override { return 1024; }
  std::int64_t now() const override { return 0; }

 private:
  Source* source_ = nullptr;
};

/// The node of a script's last statement.
PlanNodePtr compileLast(const std::string& script);
/// The source that `ACCESS({parameters})` describes, with every column used.
std::unique_ptr<Source> openSource(const std::string& parameters, std::shared_ptr<ReplayClock> clock = nullptr);
Recording readBytes(std::string_view bytes, const std::string& parameters, const std::string& protocol = "CSV");
/// The message of the PlanError, or nothing.
std::string planError(const std::string& script);
/// Runs a script to its end.
std::vector<NodeStatistics> runPlan(const std::string& script);

/// Lines that one thread adds and another waits for.
class Inbox {
 public:
  void add(std::string line);
  std::function<void(const Rows&)> callback();
  /// All lines, once there are that many or it is plain that they will not come.
  Lines waitFor(std::size_t count);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Lines lines_;
};

/// For what gives no signal of its own. False if it is plain that the condition will not come true.
bool eventually(const std::function<bool()>& condition);

TcpAddress freeAddress();
Descriptor acceptOne(const Descriptor& listener);
void sendAll(const Descriptor& socket, std::string_view bytes);
/// Until the peer closes.
std::string receiveAll(const Descriptor& socket);

}  // namespace nostos
