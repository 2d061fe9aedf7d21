// MQTT against a real mosquitto, and HTTP against a receiver, both on loopback.
#include <httplib.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/io/support.h"

namespace nostos {
namespace {

class Broker {
 public:
  explicit Broker(bool allowsAnyone = true) {
    // With persistence the sessions outlive a restart, so nothing depends on who reconnects first.
    configuration_ = writeFile(
        "mosquitto.conf",
        fmt::format("listener {0} 127.0.0.1\nallow_anonymous {1}\nlog_dest none\nuser root\npersistence true\n"
                    "persistence_location {2}\npersistence_file {0}.db\n",
                    address_.port, allowsAnyone, scratchPath("")));
    start();
  }
  ~Broker() { stop(); }

  void start() {
    std::string program = NOSTOS_MOSQUITTO;
    std::string flag = "-c";
    const std::array<char*, 4> arguments{program.data(), flag.data(), configuration_.data(), nullptr};
    if (posix_spawn(&process_, program.c_str(), nullptr, nullptr, arguments.data(), environ) != 0)
      throw IoError("no mosquitto");
    connectTo(address_, kMinute);
  }
  void stop() const {
    kill(process_, SIGTERM);
    waitpid(process_, nullptr, 0);
  }
  std::string parameters() const {
    return fmt::format("transport='MQTT', protocol='JSON', broker='{}'", address_.toString());
  }

 private:
  TcpAddress address_ = freeAddress();
  std::string configuration_;
  pid_t process_ = 0;
};

class Receiver {
 public:
  /// It answers with these, and then with 200.
  explicit Receiver(std::vector<int> statuses = {})
      : statuses_(std::move(statuses)), port_(server_.bind_to_any_port("127.0.0.1")) {
    server_.set_keep_alive_timeout(1);
    server_.Post("/alerts", [this](const httplib::Request& request, httplib::Response& response) {
      const std::size_t turn = turns_++;
      ids.add(request.get_header_value("Idempotency-Key"));
      response.status = turn < statuses_.size() ? statuses_[turn] : 200;
      if (response.status == 200) inbox.add(request.get_header_value("Authorization") + request.body);
    });
    thread_ = std::thread([this] { server_.listen_after_bind(); });
    eventually([this] { return server_.is_running(); });
  }
  ~Receiver() {
    server_.stop();
    thread_.join();
  }
  std::string parameters() const {
    return fmt::format("transport='HTTP', protocol='JSON', url='http://127.0.0.1:{}/alerts'", port_);
  }

  Inbox inbox;
  Inbox ids;

 private:
  std::vector<int> statuses_;
  std::atomic<std::size_t> turns_ = 0;
  httplib::Server server_;
  int port_;
  std::thread thread_;
};

const std::string kSchema = "schema=[['ts','StartTimestamp'],['temp','Long']]";

std::string numbers(int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format("{}\n", i);
  return "CSVFILESOURCE({filename='" + writeFile("numbers.csv", text) + "', schema=[['n','Long']]})";
}

TEST(Alert, TravelsFromMqttToHttpAcrossABrokerRestart) {
  Broker broker;
  Receiver receiver;
  Engine monitor({.threads = 2});
  monitor.add(
      {.plan = fmt::format(
           "plant = ACCESS({{{}, topic='plant/+', clientId='monitor', {}}})\n"
           "alerts = SENDER({{{}}}, PROJECT({{attributes=['temp']}}, SELECT({{predicate='temp > 90'}}, plant)))",
           broker.parameters(), kSchema, receiver.parameters())});
  monitor.start();
  Engine sensor({.threads = 1});
  sensor.add({.plan = fmt::format("in = INPUT({{{}}})\nout = SENDER({{{}, topic='plant/1', qos=2}}, in)", kSchema,
                                  broker.parameters())});
  sensor.input("in").push({Timestamp{1}, 20});
  sensor.input("in").push({Timestamp{2}, 95});
  EXPECT_THAT(receiver.inbox.waitFor(1), ElementsAre(R"({"temp":95})"));
  broker.stop();
  sensor.input("in").push({Timestamp{3}, 99});
  broker.start();
  EXPECT_TRUE(eventually([&] { return receiver.inbox.waitFor(2).back() == R"({"temp":99})"; }));
}

TEST(Mqtt, ResubscribesToABrokerThatHasForgottenIt) {
  Broker broker;
  Inbox inbox;
  Engine monitor({.threads = 2});
  monitor.add({.plan = fmt::format("s = ACCESS({{{}, topic='t', schema=[['n','Long']]}})", broker.parameters()),
               .onRows = inbox.callback()});
  monitor.start();
  broker.stop();
  broker.start();
  EXPECT_TRUE(eventually([&] {
    runPlan(fmt::format("out = SENDER({{{}, topic='t'}}, {})", broker.parameters(), numbers(1)));
    return !inbox.waitFor(0).empty();
  }));
}

TEST(Mqtt, ARefusalIsAnErrorThatShowsNoPassword) {
  const Broker broker(false);
  setenv("NOSTOS_TEST_PASSWORD", "open sesame", 1);
  EXPECT_THAT(
      [&] {
        openSource(broker.parameters() + ", topic='t', user='u', passwordEnv='NOSTOS_TEST_PASSWORD', " + kSchema);
      },
      testing::ThrowsMessage<IoError>(AllOf(HasSubstr("not authorised"), Not(HasSubstr("sesame")))));
}

TEST(Http, RetriesInOrderAndCountsWhatIsRefused) {
  Receiver receiver({503, 429, 200, 404});
  setenv("NOSTOS_TEST_TOKEN", "Bearer x", 1);
  const NodeStatistics sink =
      runPlan(fmt::format("out = SENDER({{{}, queue=1, authorizationEnv='NOSTOS_TEST_TOKEN'}}, {})",
                          receiver.parameters(), numbers(3)))
          .back();
  EXPECT_THAT(receiver.inbox.waitFor(2), ElementsAre(R"(Bearer x{"n":1})", R"(Bearer x{"n":3})"));
  EXPECT_EQ(sink.undelivered, 1);
  EXPECT_THAT(sink.problem, HasSubstr("404"));
}

TEST(Http, ARowHasOneIdInEveryAttemptAndRun) {
  Receiver receiver({503});
  const std::string twins = "CSVFILESOURCE({filename='" + writeFile("twins.csv", "1,5\n1,5\n") + "', " + kSchema + "})";
  for (int run = 0; run < 2; ++run) runPlan(fmt::format("out = SENDER({{{}}}, {})", receiver.parameters(), twins));
  const Lines ids = receiver.ids.waitFor(5);
  ASSERT_EQ(ids.size(), 5U);
  EXPECT_NE(ids[0], ids[2]);
  EXPECT_THAT(ids, ElementsAre(ids[0], ids[0], ids[2], ids[0], ids[2]));
}

TEST(Http, AReceiverThatNeverAnswersCannotHangTheEnd) {
  const TcpAddress address = freeAddress();
  const Descriptor silent = listenOn(address);
  const std::string plan = fmt::format(
      "out = SENDER({{transport='HTTP', protocol='JSON', url='http://u:hidden@{}/hidden?hidden', queue=5, "
      "timeout='1h', drainTimeout=50}}, {})",
      address.toString(), numbers(20));
  EXPECT_EQ(runPlan(plan).back().undelivered, 20);
  EXPECT_THAT(compileLast(plan)->detail, Not(HasSubstr("hidden")));
}

}  // namespace
}  // namespace nostos
