// A connection to an MQTT broker that is made again whenever it is lost. For one thread at a time.
#pragma once

#include <functional>
#include <memory>

#include "operators/io/options.h"
#include "operators/io/transports/tcp.h"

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

  static MqttSettings from(Options& options, Duration unit, bool subscribes);
};

class MqttClient {
 public:
  struct Handlers {
    /// If set, the client subscribes to the topic on every connection.
    std::function<void(const mosquitto_message&)> onMessage{};
    /// A published message has reached the broker.
    std::function<void()> onPublished{};
  };

  /// Returns once it is connected and subscribed. Throws IoError.
  MqttClient(MqttSettings settings, Handlers handlers);
  ~MqttClient();

  /// Waits for at most `timeout`, or until the descriptor `alsoWake` is readable, and does what is due. Throws IoError
  /// if the broker refuses the client.
  Interruption::Outcome serve(const Interruption& interruption, Duration timeout, int alsoWake = -1);
  bool isReady() const { return ready_; }
  /// False if the message can never be sent.
  bool publish(std::string_view payload);
  /// Why it was last without a connection.
  std::string problem() const;

 private:
  void setCallbacks();
  void setCredentials();
  void connect();
  void check(int result);

  MqttSettings settings_;
  Handlers handlers_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  bool connecting_ = false;
  bool ready_ = false;
  /// When to try again, or to give up on the present attempt.
  Time nextAttempt_ = 0;
  Duration pause_ = 0;
  std::string problem_ = "no answer came";
  bool refused_ = false;
};

}  // namespace nostos
