// How a transport brings bytes to a plan, or takes them away. The engine decodes, orders and counts the rows.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "nostos/format.h"
#include "nostos/sink.h"

struct pollfd;

namespace nostos {

/// Any thread: tells the user of something as it happens. The host adds the source's or sink's name, and passes on
/// few notices of one `topic`, so that a fault which repeats does not flood the log.
using Notify = std::function<void(std::string_view topic, const std::string& text)>;
inline void tellNobody(std::string_view /*topic*/, const std::string& /*text*/) {}

/// The bytes of one connection, which the engine cuts into records. It may begin with a header.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Room to read into, until the next call of any member.
  virtual std::span<char> space() = 0;
  /// Takes the first `count` bytes of that room, and blocks while the plan is behind. False if no more should be read.
  virtual bool commit(std::size_t count) = 0;
  /// The connection has ended, so its last record needs no line break.
  virtual void finish() = 0;
  /// It broke off, so a record that has begun is malformed.
  virtual void breakOff(const std::string& problem) = 0;
};

/// What a transport knows about a message besides its payload.
struct Envelope {
  /// One for each column of SourceBinding::metadata.
  std::span<const Value> metadata{};
  /// When it came, if that was before now.
  std::optional<Time> arrival{};
};

/// A reader's door into the plan, for the thread that runs `Reader::read`.
class Intake {
 public:
  /// Gathers a message for the next `submit`. `number` is the position that it reports if it is malformed.
  virtual void add(std::string_view payload, std::uint64_t number, const Envelope& envelope = {}) = 0;
  /// Counts a message that is meant to give no row, such as a tombstone.
  virtual void ignore() = 0;
  /// Whether enough is gathered that it should be submitted.
  virtual bool full() const = 0;
  /// Sends what was gathered down the plan, and blocks while the plan is behind. `passed` runs just before those rows
  /// leave, never beside `Reader::persist`: it is where a position moves on. False once the run has stopped.
  virtual bool submit(std::function<void()> passed = {}) = 0;

  /// For a transport of bytes and not of messages. `name` stands in messages about bad records.
  virtual std::unique_ptr<ByteStream> openStream(std::string name) = 0;
  /// Waits for at most `timeout`, or until a descriptor is ready. The time counts as the source's silence. False once
  /// the run has stopped.
  virtual bool wait(Duration timeout, std::span<pollfd> watched = {}) = 0;

  /// Any thread: counts messages that are known to be gone.
  virtual void countLost(std::uint64_t messages) = 0;

  /// What a number counts as a time.
  virtual Duration unit() const = 0;

  // For a reader that merges partitions by time.

  /// Nothing if the message gives no row, or the source is a table.
  virtual std::optional<Time> startOf(std::string_view payload, const Envelope& envelope) = 0;
  /// The source's settings of these names, or zero.
  virtual Duration maxJump() const = 0;
  virtual Duration idleTimeout() const = 0;

 protected:
  ~Intake() = default;
};

class Reader {
 public:
  virtual ~Reader() = default;

  /// Runs on a thread of its own. Returning ends the input, unless the run has stopped.
  virtual void read(Intake& intake) = 0;
  /// Walks the position after the messages that have passed. Loading happens before `read`.
  virtual void persist(Archive& /*archive*/) {}
  /// Any thread: what `persist` last saved is on disk. The checkpoint before that one is kept too, and may be resumed.
  virtual void checkpointed() {}
};

struct ReaderSettings {
  Notify notify = tellNobody;
  /// A folder that the reader may make and fill, which is the same after a restart. Empty without checkpoints.
  std::string stateFolder{};
};

/// What a transport makes of a source's options. It opens nothing until a run starts.
struct SourceBinding {
  enum class Carries : std::uint8_t {
    Messages,
    /// Messages that are each read like a small file, with any number of records.
    Documents,
    OneStream,
    /// One that cannot be read any further then costs only itself.
    ManyStreams,
  };

  /// Names the input in messages about bad records.
  std::string origin{};
  /// Connects or binds, so that a failure shows before any row flows.
  std::function<std::unique_ptr<Reader>(const ReaderSettings&)> open{};
  Carries carries = Carries::Messages;
  /// Input comes at its own pace. A malformed record is then skipped by default.
  bool isLive = true;

  /// In place of `open`, `origin` may be a path, a folder or a pattern. The engine then reads those files itself, so
  /// that it can infer their columns, sort them and decode them in parallel.
  bool namesFiles = false;
  bool followsFiles = false;
  /// Columns such as `_topic`, which a plan may name beside those of the payload.
  Schema metadata{};
  /// If set, a checkpoint knows the source by this, in place of the parameters that locate it.
  std::string session{};
};

using SinkOpener = std::function<std::unique_ptr<Sink>(std::unique_ptr<Encoder>, const Notify&)>;

struct RowSinkSettings {
  Notify notify = tellNobody;
  /// The run keeps checkpoints.
  bool isCheckpointed = false;
};

using RowSinkOpener = std::function<std::unique_ptr<Sink>(const RowSinkSettings&)>;

/// What `transport` names. Any function may be unset, and each reads its own options.
struct TransportSpec {
  std::string name;
  std::string help;
  std::vector<ParameterSpec> sourceParameters{};
  std::function<SourceBinding(Options&)> bindSource{};
  std::vector<ParameterSpec> sinkParameters{};
  std::function<SinkOpener(Options&)> bindSink{};
  /// In place of `bindSink`, for a receiver that takes no format, such as a database.
  std::function<RowSinkOpener(Options&)> bindRowSink{};
};

}  // namespace nostos
