#include "plans/engine/callback_sink.h"

#include "connectors/endpoints.h"
#include "nostos/call.h"

namespace nostos {
namespace {

/// Set for good on the thread of an engine's callbacks, which does nothing else.
thread_local const void* callbackOwner = nullptr;

struct CallbackDefinition final : SinkDefinition {
  std::unique_ptr<Sink> open(const SinkSettings& settings) override;

  std::shared_ptr<const Rows::Origin> origin;
  std::shared_ptr<const std::function<void(const Rows&)>> callback;
  const void* owner = nullptr;
};

class CallbackSink final : public Sink {
 public:
  explicit CallbackSink(CallbackDefinition definition) : definition_(std::move(definition)) {}

  void write(const Input& input) override {
    if (!input.batch().empty()) waiting_.emplace_back(definition_.origin, input.batch());
  }
  bool tryFlush() override { return waiting_.empty(); }
  void flush() override {
    callbackOwner = definition_.owner;
    for (const Rows& rows : std::exchange(waiting_, {})) (*definition_.callback)(rows);
  }
  std::string lane() const override { return "callbacks"; }

 private:
  CallbackDefinition definition_;
  std::vector<Rows> waiting_;
};

std::unique_ptr<Sink> CallbackDefinition::open(const SinkSettings& /*settings*/) {
  return std::make_unique<CallbackSink>(*this);
}

}  // namespace

PlanNode callbackSink(const Stream& stream, const std::string& query,
                      std::shared_ptr<const std::function<void(const Rows&)>> callback, bool intervals,
                      const void* owner) {
  auto definition = std::make_shared<CallbackDefinition>();
  definition->origin = std::make_shared<const Rows::Origin>(Rows::Origin{stream.name, stream.info.schema, intervals});
  definition->callback = std::move(callback);
  definition->owner = owner;
  PlanNode node;
  node.kind = "CALLBACK";
  node.label = stream.name;
  node.identity = query + " " + stream.name;
  node.inputs = {stream};
  node.endHandling = intervals ? EndHandling::Reads : EndHandling::Consumes;
  node.sink = std::move(definition);
  return node;
}

bool isInCallbackOf(const void* owner) { return callbackOwner == owner; }

}  // namespace nostos
