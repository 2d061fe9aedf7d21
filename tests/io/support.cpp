#include "tests/io/support.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "plans/script/script.h"

namespace nostos {
namespace {

constexpr Duration kHopeless = 60 * kSecond;

struct ScratchFolder {
  std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("nostos-io-{}", getpid());
  ScratchFolder() { std::filesystem::create_directories(path); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }
};

std::string valueText(const Column& column, std::size_t row) {
  if (column.isNull(row)) return "null";
  if (column.type == Type::String) return fmt::format("<{}>", column.text(row));
  return column.type == Type::Double ? fmt::to_string(column.real(row)) : fmt::to_string(column.integer(row));
}

std::string startText(Time start) {
  return start == kBeginning ? "-:" : fmt::format("{}:", floorDivide(start, kMillisecond));
}

}  // namespace

std::string scratchPath(const std::string& name) {
  static const ScratchFolder folder;
  return folder.path / name;
}

std::string writeFile(const std::string& name, std::string_view bytes) {
  std::ofstream(scratchPath(name), std::ios::binary) << bytes;
  return scratchPath(name);
}

void appendToFile(const std::string& path, std::string_view bytes) { std::ofstream(path, std::ios::app) << bytes; }

std::string readFile(const std::string& path) {
  std::stringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Recording& Recording::run(Source& source) {
  source_ = &source;
  try {
    source.read(*this);
  } catch (const Error& thrown) {
    error = thrown.what();
  }
  counts = source.counts();
  return *this;
}

Feed::Result Recording::submit(std::unique_ptr<Chunk> chunk, Wait /*wait*/) {
  if (stopped()) return Result::Stopped;
  --chunksLeft;
  chunk->decode();
  chunk->emit(*this);
  return Result::Accepted;
}

void Recording::emit(Batch batch, std::size_t port) {
  for (std::size_t row = 0; row < batch.size(); ++row) {
    std::string line = startText(batch.start(row));
    for (const ColumnPtr& column : batch.columns) {
      if (column && column->type != Type::Timestamp) line += " " + valueText(*column, row);
    }
    if (batch.end(row) != kInfinity) line += fmt::format(" until {}", batch.end(row) / kMillisecond);
    ports[port].push_back(std::move(line));
  }
}

PlanNodePtr compileLast(const std::string& script) {
  static const Catalogue catalogue = Catalogue::builtin();
  return compileScript({{"plan.pql", script}}, {}, catalogue).declarations.back().stream.node;
}

std::unique_ptr<Source> openSource(const std::string& parameters, std::shared_ptr<ReplayClock> clock) {
  const PlanNodePtr node = compileLast("s = ACCESS({" + parameters + "})");
  SourceSettings settings{.replayClock = std::move(clock)};
  for (const StreamInfo& port : node->outputs) settings.used.emplace_back(port.schema.size(), true);
  return node->source->open(settings);
}

Recording readBytes(std::string_view bytes, const std::string& parameters, const std::string& protocol) {
  return Recording().run(*openSource(
      fmt::format("transport='File', protocol='{}', filename='{}', {}", protocol, writeFile("in", bytes), parameters)));
}

std::string planError(const std::string& script) {
  try {
    compileLast(script);
  } catch (const PlanError& error) {
    return error.cause();
  }
  return {};
}

std::vector<NodeStatistics> runPlan(const std::string& script) {
  Engine engine({.threads = 2});
  engine.add({.plan = script});
  engine.wait();
  return engine.statistics();
}

void Inbox::add(std::string line) {
  const std::scoped_lock lock(mutex_);
  lines_.push_back(std::move(line));
  changed_.notify_all();
}

std::function<void(const Rows&)> Inbox::callback() {
  return [this](const Rows& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string line = startText(rows.start(row));
      for (std::size_t i = 0; i < rows.schema().size(); ++i) {
        if (rows.column(i).type != Type::Timestamp) line += " " + valueText(rows.column(i), row);
      }
      add(std::move(line));
    }
  };
}

Lines Inbox::waitFor(std::size_t count) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::nanoseconds(kHopeless), [&] { return lines_.size() >= count; });
  return lines_;
}

bool eventually(const std::function<bool()>& condition) {
  const Interruption never;
  for (const Time deadline = steadyNow() + kHopeless; steadyNow() < deadline; never.sleep(2 * kMillisecond)) {
    if (condition()) return true;
  }
  return false;
}

TcpAddress freeAddress() {
  const Descriptor listener = listenOn({"127.0.0.1", 0});
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(listener.number(), reinterpret_cast<sockaddr*>(&address), &size);
  return {"127.0.0.1", ntohs(address.sin_port)};
}

Descriptor acceptOne(const Descriptor& listener) {
  Interruption().waitFor(listener.number(), POLLIN, kHopeless);
  return acceptFrom(listener);
}

void sendAll(const Descriptor& socket, std::string_view bytes) {
  for (const Interruption never; !bytes.empty(); never.waitFor(socket.number(), POLLOUT, kHopeless)) {
    const ssize_t count = send(socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

std::string receiveAll(const Descriptor& socket) {
  std::string bytes;
  std::array<char, 65536> block{};
  for (const Interruption never; never.waitFor(socket.number(), POLLIN, kHopeless) == Interruption::Outcome::Ready;) {
    const ssize_t count = read(socket.number(), block.data(), block.size());
    if (count <= 0) break;
    bytes.append(block.data(), count);
  }
  return bytes;
}

}  // namespace nostos
