#include <filesystem>

#include "tests/io/support.h"

namespace nostos {
namespace {

const std::string kSchema = "schema=[['ts','StartTimestamp'],['v','Long']]";

std::string server(const TcpAddress& address, const std::string& more = "") {
  return fmt::format("ACCESS({{transport='TCPServer', protocol='CSV', port={}, {}{}}})", address.port, more, kSchema);
}

class LiveFeed : public testing::Test {
 protected:
  void start(const std::string& plan) {
    engine_.add({.plan = plan, .onRows = inbox_.callback()});
    engine_.start();
  }

  TcpAddress address_ = freeAddress();
  Inbox inbox_;
  Engine engine_{{.threads = 2}};
};

TEST_F(LiveFeed, ARowLeavesAsSoonAsItIsWhole) {
  start("s = " + server(address_));
  const Descriptor client = connectTo(address_, kMinute);
  sendAll(client, "1,10\n2,2");
  EXPECT_THAT(inbox_.waitFor(1), ElementsAre("1: 10"));
  sendAll(client, "0\nbad\n3,30\n");
  EXPECT_THAT(inbox_.waitFor(3), ElementsAre("1: 10", "2: 20", "3: 30"));
  engine_.stop();
}

TEST_F(LiveFeed, EachConnectionHasItsOwnHeaderAndAServerEndsAfterTheLast) {
  start("s = " + server(address_, "header=true, connections=3, "));
  sendAll(connectTo(address_, kMinute), "ts,v\n1,10");
  inbox_.waitFor(1);
  sendAll(connectTo(address_, kMinute), "GET / HTTP/1.1\r\n\r\n");
  sendAll(connectTo(address_, kMinute), "v;ts\n20;2\n");
  engine_.wait();
  EXPECT_THAT(inbox_.waitFor(2), ElementsAre("1: 10", "2: 20"));
  EXPECT_EQ(engine_.statistics()[0].source.malformed, 1);
}

TEST_F(LiveFeed, AClientReadsUntilTheServerCloses) {
  const Descriptor listener = listenOn(address_);
  start(fmt::format("s = ACCESS({{transport='TCPClient', protocol='JSON', port={}, {}}})", address_.port, kSchema));
  sendAll(acceptOne(listener), R"({"ts":1,"v":2})");
  engine_.wait();
  EXPECT_THAT(inbox_.waitFor(1), ElementsAre("1: 2"));
}

TEST_F(LiveFeed, AClientWithoutAServerFailsAtTheStart) {
  EXPECT_THROW(start(fmt::format("s = ACCESS({{transport='TCPClient', protocol='CSV', port={}, connectTimeout=1, {}}})",
                                 address_.port, kSchema)),
               IoError);
}

TEST_F(LiveFeed, AnIdleSourceDoesNotFreezeAMerge) {
  const std::string log = writeFile("busy.log", "5,50\n");
  start(fmt::format("s = UNION({}, CSVFILESOURCE({{source='log', filename='{}', follow=true, {}}}))",
                    server(address_, "idleTimeout=5, "), log, kSchema));
  EXPECT_THAT(inbox_.waitFor(1), ElementsAre("5: 50"));
}

TEST_F(LiveFeed, TheClockClosesASilentSourcesWindow) {
  start(
      "s = AGGREGATE({aggregations=[['SUM','v','total']]}, TIMEWINDOW({size=1000, slide=1000},"
      "HEARTBEAT({realTimeDelay=2, applicationTimeDelay=400}, " +
      server(address_) + ")))");
  const Descriptor client = connectTo(address_, kMinute);
  sendAll(client, "1,10\n2,20\n");
  EXPECT_THAT(inbox_.waitFor(1), ElementsAre("0: 30"));
  EXPECT_THAT(planError("s = HEARTBEAT({realTimeDelay=2}, SELECT({predicate='v > 1'}, " + server(address_) + "))"),
              HasSubstr("directly"));
}

TEST_F(LiveFeed, AFollowedLogIsReadAcrossRotationAndTruncation) {
  const std::string log = writeFile("rotated.log", "ts,v\n1,1\n2,");
  start(fmt::format("s = CSVFILESOURCE({{filename='{}', follow=true, header=true, {}}})", log, kSchema));
  inbox_.waitFor(1);
  std::filesystem::rename(log, log + ".1");
  appendToFile(log + ".1", "2\n");
  appendToFile(log, "v,ts\n3333333,3\n");
  inbox_.waitFor(3);
  writeFile("rotated.log", "ts,v\n4,4\n");
  EXPECT_THAT(inbox_.waitFor(4), ElementsAre("1: 1", "2: 2", "3: 3333333", "4: 4"));
}

TEST_F(LiveFeed, SinksDeliverMoreThanASocketHolds) {
  std::string text = "ts,v\n";
  for (int i = 0; i < 400'000; ++i) text += fmt::format("{},1234567890123\n", i);
  const Descriptor listener = listenOn(address_);
  const TcpAddress served = freeAddress();
  const std::string sink = "protocol='CSV', timeFormat='number', port=";
  start(
      fmt::format("a = SENDER({{transport='TCPClient', {0}{1}}}, CSVFILESOURCE({{filename='{3}', header=true, {4}}}))\n"
                  "b = SENDER({{transport='TCPServer', {0}{2}}}, CSVFILESOURCE({{filename='{3}', header=true, {4}}}))",
                  sink, address_.port, served.port, writeFile("many.csv", text), kSchema));
  EXPECT_TRUE(receiveAll(acceptOne(listener)) == text);
  EXPECT_TRUE(receiveAll(connectTo(served, kMinute)) == text);
  engine_.wait();
}

}  // namespace
}  // namespace nostos
