#include "connectors/mqtt/mqtt_client.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <mosquitto.h>

#include <sys/ioctl.h>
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

MqttSettings MqttSettings::from(Options& options, bool subscribes) {
  MqttSettings settings{.topic = options.get("topic").asString(),
                        .qos = static_cast<int>(options.integer("qos", 1, 0, 2)),
                        .clientId = options.text("clientId"),
                        .user = options.text("user"),
                        .password = options.secret("passwordEnv"),
                        .caFile = options.text("caFile"),
                        .certFile = options.text("certFile"),
                        .keyFile = options.text("keyFile"),
                        .connectTimeout = connectTimeoutOption(options),
                        .waitsForBroker = options.flag("waitForBroker", false)};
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
    : settings_(std::move(settings)), handlers_(std::move(handlers)), client_(nullptr, mosquitto_destroy) {
  makeClient();
  const Interruption never;
  for (const Time deadline = steadyNow() + settings_.connectTimeout; !ready_;) {
    if (settings_.waitsForBroker && (pause_ > 0 || steadyNow() >= deadline)) break;
    if (steadyNow() >= deadline) throw IoError("cannot connect to " + problem());
    serve(never, deadline - steadyNow());
  }
  opened_ = true;
}

MqttClient::~MqttClient() {
  const PipeSignalBlock quiet;
  // A subscriber's goodbye would follow acknowledgements of messages that it has not kept.
  if (ready_ && !handlers_.onMessage) {
    mosquitto_publish_callback_set(client_.get(), nullptr);
    mosquitto_disconnect(client_.get());
    mosquitto_loop_write(client_.get(), 1);
  }
  client_.reset();
}

void MqttClient::makeClient() {
  client_.reset(newClient(settings_.clientId, this));
  mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
  // The library then only queues its packets. Otherwise it acknowledges a message before it hands it over.
  mosquitto_threaded_set(client_.get(), true);
  setCallbacks();
  setCredentials();
}

void MqttClient::forgetPublished() {
  const PipeSignalBlock quiet;
  makeClient();
  connecting_ = false;
}

void MqttClient::becomeReady() {
  ready_ = true;
  refusedSince_.reset();
  if (opened_ && handlers_.onRegained) handlers_.onRegained(sessionKept_);
}

std::string MqttClient::problem() const {
  return fmt::format("the MQTT broker {}: {}", settings_.broker.toString(), problem_);
}

void MqttClient::setCallbacks() {
  mosquitto_connect_with_flags_callback_set(client_.get(), [](mosquitto* client, void* owner, int code, int flags) {
    constexpr int kServerUnavailable = 3;
    auto& self = *static_cast<MqttClient*>(owner);
    self.sessionKept_ = (flags & 1) != 0;
    if (code != 0) {
      self.problem_ = mosquitto_connack_string(code);
      self.refused_ = code != kServerUnavailable;
    } else if (self.handlers_.onMessage) {
      mosquitto_subscribe(client, nullptr, self.settings_.topic.c_str(), self.settings_.qos);
      self.subscribing_ = true;
    } else {
      self.becomeReady();
    }
  });
  mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* owner, int, int count, const int* granted) {
    auto& self = *static_cast<MqttClient*>(owner);
    self.refused_ = count != 1 || granted[0] > 2;
    if (!self.refused_) return self.becomeReady();
    self.problem_ = "it refused the subscription to " + self.settings_.topic;
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* owner, const mosquitto_message* message) {
    const auto& self = *static_cast<MqttClient*>(owner);
    // A kept session brings it again.
    const bool comesAgain = self.leaving_ && message->qos == 1 && !self.settings_.clientId.empty();
    if (self.handlers_.onMessage && !comesAgain) self.handlers_.onMessage(*message);
  });
  mosquitto_publish_callback_set(client_.get(), [](mosquitto*, void* owner, int number) {
    if (const auto& handle = static_cast<MqttClient*>(owner)->handlers_.onPublished) handle(number);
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
  subscribing_ = holdsAnswers_ = false;
  nextAttempt_ = steadyNow() + settings_.connectTimeout;
  check(
      mosquitto_connect_async(client_.get(), settings_.broker.host.c_str(), settings_.broker.port, kKeepAliveSeconds));
}

void MqttClient::check(int result) {
  const bool refused = std::exchange(refused_, false);
  if (result == MOSQ_ERR_SUCCESS && !refused) return;
  if (refused && !refusedSince_) refusedSince_ = steadyNow();
  // A broker that is starting may refuse for a moment, until its store of users is up.
  if (refused && (!opened_ || steadyNow() - *refusedSince_ >= settings_.connectTimeout))
    throw IoError("cannot use " + problem());
  if (!refused) problem_ = mosquitto_strerror(result);
  pause_ = ready_ ? kShortestPause : std::clamp(2 * pause_, kShortestPause, kLongestPause);
  nextAttempt_ = steadyNow() + pause_;
  connecting_ = false;
  if (std::exchange(ready_, false) && handlers_.onLost) handlers_.onLost();
}

/// The library reads one packet in a call.
void MqttClient::readAvailable() {
  constexpr int kMostPackets = 256;
  int waiting = 1;
  for (int i = 0; i < kMostPackets && connecting_ && waiting > 0; ++i) {
    check(mosquitto_loop_read(client_.get(), 1));
    if (subscribing_ || ioctl(mosquitto_socket(client_.get()), FIONREAD, &waiting) != 0) return;
  }
}

void MqttClient::write() {
  if ((holdsAnswers_ && !opened_) || !mosquitto_want_write(client_.get())) return;
  if (handlers_.beforeAcknowledging) handlers_.beforeAcknowledging();
  check(mosquitto_loop_write(client_.get(), 1));
  if (!mosquitto_want_write(client_.get()) && std::exchange(subscribing_, false)) holdsAnswers_ = true;
}

Interruption::Outcome MqttClient::serve(const Interruption& interruption, Duration timeout, int alsoWake) {
  const PipeSignalBlock quiet;
  if (!ready_ && steadyNow() >= nextAttempt_) connect();
  const bool writes = (!holdsAnswers_ || opened_) && mosquitto_want_write(client_.get());
  const auto events = static_cast<short>(POLLIN | (writes ? POLLOUT : 0));
  std::vector<pollfd> watched{{connecting_ ? mosquitto_socket(client_.get()) : -1, events, 0}, {alsoWake, POLLIN, 0}};
  const Interruption::Outcome outcome =
      interruption.waitFor(watched, std::min(timeout, ready_ ? kSecond : nextAttempt_ - steadyNow()));
  if (connecting_ && (watched[0].revents & ~POLLOUT) != 0) readAvailable();
  if (connecting_) write();
  if (connecting_) check(mosquitto_loop_misc(client_.get()));
  // During a TLS handshake the library does not notice that the connection has failed.
  if (connecting_ && (watched[0].revents & POLLHUP) != 0 && !ready_) check(MOSQ_ERR_NO_CONN);
  return outcome;
}

// At quality 2 the broker no longer holds a message whose receipt it has, and the library hands it over only on the
// broker's answer. Reading on also lets the broker take the last acknowledgements before the connection is reset.
void MqttClient::stopReceiving() {
  const PipeSignalBlock quiet;
  const Interruption never;
  const Duration quietTime = (settings_.qos == 2 ? 250 : 20) * kMillisecond;
  leaving_ = true;
  handlers_.onLost = {};
  for (const Time deadline = steadyNow() + 4 * quietTime; ready_ && steadyNow() < deadline;) {
    if (never.waitFor(mosquitto_socket(client_.get()), POLLIN, quietTime) != Interruption::Outcome::Ready) break;
    readAvailable();
  }
  client_.reset();
}

std::optional<int> MqttClient::publish(std::string_view payload) {
  int number = 0;
  const int result = mosquitto_publish(client_.get(), &number, settings_.topic.c_str(),
                                       static_cast<int>(payload.size()), payload.data(), settings_.qos, false);
  return result == MOSQ_ERR_SUCCESS ? std::optional(number) : std::nullopt;
}

}  // namespace nostos
