#include "operators/io/mqtt/mqtt_client.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <mosquitto.h>

#include <algorithm>
#include <csignal>
#include <mutex>

namespace nostos {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr Duration kShortestPause = 20 * kMillisecond;
constexpr Duration kLongestPause = 500 * kMillisecond;

/// libmosquitto makes the whole process ignore SIGPIPE, which is for the host to decide.
mosquitto* newClient(const std::string& id, void* owner) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static const int initialised = mosquitto_lib_init();
  struct sigaction before{};
  sigaction(SIGPIPE, nullptr, &before);
  mosquitto* client =
      initialised == MOSQ_ERR_SUCCESS ? mosquitto_new(id.empty() ? nullptr : id.c_str(), id.empty(), owner) : nullptr;
  sigaction(SIGPIPE, &before, nullptr);
  if (client == nullptr) throw IoError("cannot make an MQTT client; check clientId");
  return client;
}

const char* orNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

TcpAddress brokerAddress(const Literal& broker, bool& tls) {
  std::string text = broker.asString();
  for (const std::string_view scheme : {"tcp://", "mqtt://", "ssl://", "mqtts://"}) {
    if (!text.starts_with(scheme)) continue;
    tls = tls || scheme.find('s') != std::string_view::npos;
    text.erase(0, scheme.size());
  }
  int port = tls ? 8883 : 1883;
  if (const std::size_t colon = text.rfind(':'); colon != std::string::npos && !text.ends_with(']')) {
    if (!absl::SimpleAtoi(text.substr(colon + 1), &port)) port = 0;
    text.resize(colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty() || text.find_first_of("/@") != std::string::npos || port < 1 || port > UINT16_MAX) {
    broker.fail("expected a broker as host:port; a login goes in user and passwordEnv");
  }
  return {text, static_cast<std::uint16_t>(port)};
}

}  // namespace

MqttSettings MqttSettings::from(Options& options, Duration unit, bool subscribes) {
  MqttSettings settings{.topic = options.get("topic").asString(),
                        .qos = static_cast<int>(options.integer("qos", 1, 0, 2)),
                        .clientId = options.text("clientId"),
                        .user = options.text("user"),
                        .password = options.secret("passwordEnv"),
                        .caFile = options.text("caFile"),
                        .certFile = options.text("certFile"),
                        .keyFile = options.text("keyFile"),
                        .connectTimeout = connectTimeoutOption(options, unit)};
  settings.tls = options.flag("tls", !settings.caFile.empty() || !settings.certFile.empty());
  settings.broker = brokerAddress(options.get("broker"), settings.tls);
  if (settings.password && settings.user.empty()) options.get("passwordEnv").fail("a password needs a user");
  const auto checkTopic = subscribes ? mosquitto_sub_topic_check : mosquitto_pub_topic_check;
  if (settings.topic.empty() || checkTopic(settings.topic.c_str()) != MOSQ_ERR_SUCCESS) {
    options.get("topic").fail(subscribes ? "this is no MQTT topic filter" : "expected an MQTT topic, without + or #");
  }
  return settings;
}

MqttClient::MqttClient(MqttSettings settings, Handlers handlers)
    : settings_(std::move(settings)),
      handlers_(std::move(handlers)),
      client_(newClient(settings_.clientId, this), mosquitto_destroy) {
  mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
  setCallbacks();
  setCredentials();
  const Interruption never;
  for (const Time deadline = steadyNow() + settings_.connectTimeout; !ready_;) {
    if (steadyNow() >= deadline) throw IoError("cannot connect to " + problem());
    serve(never, deadline - steadyNow());
  }
}

MqttClient::~MqttClient() {
  const PipeSignalBlock quiet;
  if (ready_) mosquitto_disconnect(client_.get());
  client_.reset();
}

std::string MqttClient::problem() const {
  return fmt::format("the MQTT broker {}: {}", settings_.broker.toString(), problem_);
}

void MqttClient::setCallbacks() {
  mosquitto_connect_callback_set(client_.get(), [](mosquitto* client, void* owner, int code) {
    constexpr int kServerUnavailable = 3;
    auto& self = *static_cast<MqttClient*>(owner);
    if (code != 0) {
      self.problem_ = mosquitto_connack_string(code);
      self.refused_ = code != kServerUnavailable;
    } else if (self.handlers_.onMessage) {
      mosquitto_subscribe(client, nullptr, self.settings_.topic.c_str(), self.settings_.qos);
    } else {
      self.ready_ = true;
    }
  });
  mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* owner, int, int count, const int* granted) {
    auto& self = *static_cast<MqttClient*>(owner);
    self.ready_ = count == 1 && granted[0] <= 2;
    self.refused_ = !self.ready_;
    if (self.refused_) self.problem_ = "it refused the subscription to " + self.settings_.topic;
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* owner, const mosquitto_message* message) {
    if (const auto& handle = static_cast<MqttClient*>(owner)->handlers_.onMessage) handle(*message);
  });
  mosquitto_publish_callback_set(client_.get(), [](mosquitto*, void* owner, int) {
    if (const auto& handle = static_cast<MqttClient*>(owner)->handlers_.onPublished) handle();
  });
}

void MqttClient::setCredentials() {
  const std::string password = settings_.password ? settings_.password.value() : "";
  if (mosquitto_username_pw_set(client_.get(), orNull(settings_.user), orNull(password)) != MOSQ_ERR_SUCCESS) {
    throw UsageError("the MQTT user is not valid UTF-8");
  }
  if (!settings_.tls) return;
  if (settings_.caFile.empty()) mosquitto_int_option(client_.get(), MOSQ_OPT_TLS_USE_OS_CERTS, 1);
  // Without this, OpenSSL would ask on the terminal for the password of an encrypted key.
  const auto noPassword = [](char*, int, int, void*) { return 0; };
  if (mosquitto_tls_set(client_.get(), orNull(settings_.caFile), settings_.caFile.empty() ? "/etc/ssl/certs" : nullptr,
                        orNull(settings_.certFile), orNull(settings_.keyFile), noPassword) != MOSQ_ERR_SUCCESS) {
    throw IoError("cannot read the MQTT caFile, certFile or keyFile; the last two go together");
  }
}

void MqttClient::connect() {
  connecting_ = true;
  nextAttempt_ = steadyNow() + settings_.connectTimeout;
  check(
      mosquitto_connect_async(client_.get(), settings_.broker.host.c_str(), settings_.broker.port, kKeepAliveSeconds));
}

void MqttClient::check(int result) {
  if (refused_) throw IoError("cannot use " + problem());
  if (result == MOSQ_ERR_SUCCESS) return;
  problem_ = mosquitto_strerror(result);
  pause_ = ready_ ? kShortestPause : std::clamp(2 * pause_, kShortestPause, kLongestPause);
  connecting_ = ready_ = false;
  nextAttempt_ = steadyNow() + pause_;
}

Interruption::Outcome MqttClient::serve(const Interruption& interruption, Duration timeout, int alsoWake) {
  const PipeSignalBlock quiet;
  if (!ready_ && steadyNow() >= nextAttempt_) connect();
  const auto events = static_cast<short>(POLLIN | (mosquitto_want_write(client_.get()) ? POLLOUT : 0));
  std::vector<pollfd> watched{{connecting_ ? mosquitto_socket(client_.get()) : -1, events, 0}, {alsoWake, POLLIN, 0}};
  const Interruption::Outcome outcome =
      interruption.waitFor(watched, std::min(timeout, ready_ ? kSecond : nextAttempt_ - steadyNow()));
  if (connecting_ && (watched[0].revents & ~POLLOUT) != 0) check(mosquitto_loop_read(client_.get(), 1));
  if (connecting_ && mosquitto_want_write(client_.get())) check(mosquitto_loop_write(client_.get(), 1));
  if (connecting_) check(mosquitto_loop_misc(client_.get()));
  // During a TLS handshake the library does not notice that the connection has failed.
  if (connecting_ && (watched[0].revents & POLLHUP) != 0 && !ready_) check(MOSQ_ERR_NO_CONN);
  return outcome;
}

bool MqttClient::publish(std::string_view payload) {
  const PipeSignalBlock quiet;
  const int result = mosquitto_publish(client_.get(), nullptr, settings_.topic.c_str(),
                                       static_cast<int>(payload.size()), payload.data(), settings_.qos, false);
  if (result == MOSQ_ERR_PAYLOAD_SIZE || result == MOSQ_ERR_OVERSIZE_PACKET || result == MOSQ_ERR_NOMEM) return false;
  check(result);
  // Above quality 0 the library keeps the message and sends it on the next connection.
  return result == MOSQ_ERR_SUCCESS || settings_.qos > 0;
}

}  // namespace nostos
