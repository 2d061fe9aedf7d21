// A connection to an MQTT broker that is made again whenever it is lost. For one thread at a time.
#pragma once

#include <functional>
#include <memory>

#include "connectors/kit/descriptor.h"
#include "nostos/options.h"
#include "nostos/tcp.h"

struct mosquitto;
struct mosquitto_message;

namespace nostos {

struct MqttSettings {
  TcpAddress broker;
  std::string topic;
  int qos = 1;
  std::string clientId{};
  std::string user{};
  Secret password{};
  bool tls = false;
  std::string caFile{};
  std::string certFile{};
  std::string keyFile{};
  Duration connectTimeout = 0;
  bool waitsForBroker = false;

  static MqttSettings from(Options& options, bool subscribes);
};

class MqttClient {
 public:
  struct Handlers {
    /// If set, the client subscribes to the topic on every connection.
    std::function<void(const mosquitto_message&)> onMessage{};
    /// Comes before the messages so far are acknowledged.
    std::function<void()> beforeAcknowledging{};
    /// The message for which `publish` gave this number has reached the broker.
    std::function<void(int)> onPublished{};
    /// Neither is called for a connection that the constructor makes.
    std::function<void()> onLost{};
    std::function<void(bool sessionKept)> onRegained{};
  };

  /// Returns once it is connected and subscribed, or with `waitsForBroker` once it has tried. It acknowledges no
  /// message until `serve`. Throws IoError.
  MqttClient(MqttSettings settings, Handlers handlers);
  ~MqttClient();

  /// Waits for at most `timeout`, or until the descriptor `alsoWake` is readable, and does what is due. Throws IoError
  /// if the broker keeps refusing the client.
  Interruption::Outcome serve(const Interruption& interruption, Duration timeout, int alsoWake = -1);
  /// Takes the rest of the messages that the broker counts as delivered, and hangs up without acknowledging others.
  void stopReceiving();
  bool isReady() const { return ready_; }
  /// The message's number, or nothing if it can never be sent.
  std::optional<int> publish(std::string_view payload);
  /// Forgets the unconfirmed messages, which the library would send again on every connection. Only while not ready.
  void forgetPublished();
  /// Why it was last without a connection.
  std::string problem() const;

 private:
  void makeClient();
  void setCallbacks();
  void setCredentials();
  void connect();
  void readAvailable();
  void write();
  void becomeReady();
  void check(int result);

  MqttSettings settings_;
  Handlers handlers_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  bool opened_ = false;
  bool connecting_ = false;
  bool ready_ = false;
  bool sessionKept_ = false;
  bool subscribing_ = false;
  /// While it is set nothing is written, and so nothing acknowledged.
  bool holdsAnswers_ = false;
  bool leaving_ = false;
  /// When to try again, or to give up on the present attempt.
  Time nextAttempt_ = 0;
  Duration pause_ = 0;
  std::string problem_ = "no answer came";
  bool refused_ = false;
  std::optional<Time> refusedSince_;
};

}  // namespace nostos
