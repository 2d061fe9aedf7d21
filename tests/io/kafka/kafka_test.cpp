// Against librdkafka's mock cluster, which listens on loopback.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "tests/io/support.h"

namespace nostos {
namespace {

using testing::MatchesRegex;

const std::string kSchema = "schema=[['ts','StartTimestamp'],['v','Long']]";

constexpr std::int16_t kProduceRequest = 0;
constexpr std::int16_t kFetchRequest = 1;

class Kafka : public testing::Test {
 protected:
  Kafka() {
    rd_kafka_conf_t* configuration = rd_kafka_conf_new();
    rd_kafka_conf_set(configuration, "test.mock.num.brokers", "1", nullptr, 0);
    rd_kafka_conf_set_log_cb(configuration, nullptr);
    producer_ = rd_kafka_new(RD_KAFKA_PRODUCER, configuration, nullptr, 0);
    cluster_ = rd_kafka_handle_mock_cluster(producer_);
    rd_kafka_mock_topic_create(cluster_, "plant", 3, 1);
    topic_ = rd_kafka_topic_new(producer_, "plant", nullptr);
    parameters_ = fmt::format("transport='Kafka', protocol='CSV', broker='{}', topic='plant'",
                              rd_kafka_mock_cluster_bootstraps(cluster_));
  }
  ~Kafka() override {
    rd_kafka_topic_destroy(topic_);
    rd_kafka_destroy(producer_);
  }

  void produce(int partition, Lines messages) {
    for (std::string& message : messages) {
      rd_kafka_produce(topic_, partition, RD_KAFKA_MSG_F_COPY, message.data(), message.size(), nullptr, 0, nullptr);
    }
    rd_kafka_flush(producer_, -1);
  }
  std::unique_ptr<Source> toEnd(const std::string& more = "") const {
    return openSource(parameters_ + ", stopAtEnd=true, " + more + kSchema);
  }

  std::string sinkPlan(const std::string& more) const {
    return fmt::format("out = SENDER({{{}{}}}, CSVFILESOURCE({{filename='{}', {}}}))", parameters_, more,
                       writeFile("rows.csv", "1,1\n2,2\n"), kSchema);
  }

  rd_kafka_t* producer_;
  rd_kafka_mock_cluster_t* cluster_;
  rd_kafka_topic_t* topic_;
  std::string parameters_;
};

TEST_F(Kafka, PartitionsMeetInOrderAndOnlyTheirOwnDisorderIsLate) {
  produce(2, {"1,2", "5,2", "900,2", "8,2"});
  produce(0, {"5,0", "4,0", "junk", "9,0"});
  produce(1, {"2,1"});
  const Recording read = Recording().run(*toEnd("maxJump=100, "));
  EXPECT_THAT(read.rows(), ElementsAre("1: 2", "2: 1", "5: 0", "5: 2", "8: 2", "9: 0")) << read.error;
  EXPECT_EQ(read.counts.late, 2);
  EXPECT_THAT(read.ports[2], ElementsAre(HasSubstr(" 2 <junk>")));
}

TEST_F(Kafka, AMessageGivesItsTopicKeyTimestampAndPartition) {
  const auto send = [&](int partition, std::string_view key, std::int64_t milliseconds, std::string payload) {
    const std::array<rd_kafka_vu_t, 6> parts{
        {{RD_KAFKA_VTYPE_RKT, {.rkt = topic_}},
         {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
         {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
         {RD_KAFKA_VTYPE_KEY, {.mem = {const_cast<char*>(key.data()), key.size()}}},
         {RD_KAFKA_VTYPE_VALUE, {.mem = {payload.data(), payload.size()}}},
         {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = milliseconds}}}};
    ASSERT_EQ(rd_kafka_produceva(producer_, parts.data(), parts.size()), nullptr);
  };
  send(1, "press", 20, "7");
  send(2, "\xff", 10, "8");
  rd_kafka_flush(producer_, -1);
  Inbox inbox;
  Engine engine({.threads = 2});
  engine.add({.plan = "s = MAP({expressions=['v', '_topic', '_key', '_partition']}, ACCESS({" + parameters_ +
                      ", stopAtEnd=true, waitForBroker=true, time='_timestamp', schema=[['v', 'Long']]}))",
              .onRows = inbox.callback()});
  engine.start();
  EXPECT_THAT(inbox.waitFor(2),
              ElementsAre(MatchesRegex("10: 8 .?plant.? .?/w==.? 2"), MatchesRegex("20: 7 .?plant.? .?press.? 1")));
}

TEST_F(Kafka, ASourceCanWaitForItsBroker) {
  produce(0, {"1,5"});
  rd_kafka_mock_broker_set_down(cluster_, 1);
  Inbox inbox;
  Engine engine({.threads = 2});
  engine.add({.plan = "s = ACCESS({" + parameters_ + ", stopAtEnd=true, waitForBroker=true, " + kSchema + "})",
              .onRows = inbox.callback()});
  engine.start();
  rd_kafka_mock_broker_set_up(cluster_, 1);
  EXPECT_THAT(inbox.waitFor(1), ElementsAre("1: 5"));
}

TEST_F(Kafka, ASavedSourceContinuesAtItsOffsets) {
  produce(0, {"1,0"});
  std::string saved;
  const std::unique_ptr<Source> first = toEnd();
  Recording().run(*first);
  Archive::saveTo(saved)(*first);
  produce(0, {"3,0"});
  produce(1, {"2,1"});
  const std::unique_ptr<Source> second = toEnd();
  Archive::loadFrom(saved)(*second);
  EXPECT_THAT(Recording().run(*second).rows(), ElementsAre("2: 1", "3: 0"));
}

TEST_F(Kafka, AnIdlePartitionDoesNotHoldTheOthersBack) {
  produce(1, {"1,1", "2,1"});
  Inbox inbox;
  Engine engine({.threads = 2});
  engine.add(
      {.plan = "s = ACCESS({" + parameters_ + ", idleTimeout=20, " + kSchema + "})", .onRows = inbox.callback()});
  engine.start();
  EXPECT_THAT(inbox.waitFor(2), ElementsAre("1: 1", "2: 1"));
}

TEST_F(Kafka, WhatTheSinkSpreadsOverPartitionsComesBackInOrder) {
  std::string text;
  Lines expected;
  for (int i = 0; i < 500; ++i) {
    text += fmt::format("{},{}\n", i, i % 7);
    expected.push_back(fmt::format("{}: {}", i, i % 7));
  }
  const NodeStatistics sink = runPlan(fmt::format("out = SENDER({{{}, key='v'}}, CSVFILESOURCE({{filename='{}', {}}}))",
                                                  parameters_, writeFile("rows.csv", text), kSchema))
                                  .back();
  EXPECT_EQ(sink.undelivered, 0);
  EXPECT_EQ(Recording().run(*toEnd()).rows(), expected);
}

TEST_F(Kafka, StartingAtTheLatestKeepsThePlaceOfAQuietPartition) {
  produce(0, {"1,0"});
  std::string saved;
  Archive::saveTo(saved)(*toEnd("startAt='latest', "));
  produce(0, {"2,0"});
  produce(2, {"3,2"});
  const std::unique_ptr<Source> second = toEnd("startAt='latest', ");
  Archive::loadFrom(saved)(*second);
  EXPECT_THAT(Recording().run(*second).rows(), ElementsAre("2: 0", "3: 2"));
}

TEST_F(Kafka, ItStopsWhereTheTopicEndedAndATombstoneGivesNoRow) {
  rd_kafka_produce(topic_, 0, 0, nullptr, 0, "key", 3, nullptr);
  produce(0, {"1,0"});
  const std::unique_ptr<Source> source = toEnd();
  produce(0, {"2,0"});
  produce(1, {"3,1"});
  const Recording read = Recording().run(*source);
  EXPECT_THAT(read.rows(), ElementsAre("1: 0"));
  EXPECT_EQ(read.counts.malformed, 0);
  EXPECT_EQ(source->details().ignored, 1);
}

TEST_F(Kafka, AnErrorThatPassesDoesNotEndTheSource) {
  produce(0, {"1,0", "2,0"});
  rd_kafka_mock_push_request_errors(cluster_, kFetchRequest, 2, RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
                                    RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION);
  const Recording read = Recording().run(*toEnd());
  EXPECT_THAT(read.rows(), ElementsAre("1: 0", "2: 0")) << read.error;
}

TEST_F(Kafka, OffsetsLostToRetentionNameTheRemedyAndAreCounted) {
  std::string saved;
  Archive::saveTo(saved)(*toEnd("startAt='latest', "));
  // The mock keeps 5 MB of a partition.
  for (int i = 0; i < 12; ++i) produce(0, {fmt::format("{},0,{}", i, std::string(900'000, 'x'))});
  const std::unique_ptr<Source> refusing = toEnd();
  Archive::loadFrom(saved)(*refusing);
  EXPECT_THAT(Recording().run(*refusing).error, HasSubstr("lostOffsets='skip'"));
  const std::unique_ptr<Source> skipping = toEnd("lostOffsets='skip', ");
  Archive::loadFrom(saved)(*skipping);
  const std::size_t rows = Recording().run(*skipping).rows().size();
  EXPECT_GT(rows, 0);
  EXPECT_EQ(rows + skipping->details().lost, 12);
}

// The mock cannot add a partition, so a cluster with fewer of them gives way to this one.
TEST_F(Kafka, APartitionThatIsAddedLaterIsRead) {
  produce(2, {"1,2"});
  rd_kafka_mock_broker_set_down(cluster_, 1);
  rd_kafka_mock_cluster_t* smaller = rd_kafka_mock_cluster_new(producer_, 1);
  rd_kafka_mock_topic_create(smaller, "plant", 2, 1);
  Inbox inbox;
  {
    Engine engine({.threads = 2});
    engine.add(
        {.plan = fmt::format(
             "s = ACCESS({{transport='Kafka', protocol='CSV', broker='{},{}', topic='plant', idleTimeout=20, {}}})",
             rd_kafka_mock_cluster_bootstraps(smaller), rd_kafka_mock_cluster_bootstraps(cluster_), kSchema),
         .onRows = inbox.callback()});
    engine.start();
    rd_kafka_mock_broker_set_down(smaller, 1);
    rd_kafka_mock_broker_set_up(cluster_, 1);
    EXPECT_THAT(inbox.waitFor(1), ElementsAre("1: 2"));
  }
  rd_kafka_mock_cluster_destroy(smaller);
}

TEST_F(Kafka, TheSchemaRegistrysFramingIsTakenOff) {
  using namespace std::string_literals;
  const auto read = [&](const std::string& protocol) {
    std::string parameters = parameters_;
    return Recording()
        .run(*openSource(parameters.replace(parameters.find("'CSV'"), 5, protocol) + ", stopAtEnd=true, " + kSchema))
        .rows();
  };
  produce(
      0, {"\0\0\0\0\7{\"ts\":1,\"v\":5}"s, "\0\0\0\0\7\0\x08\x02\x10\x06"s, "\0\0\0\0\7\x04\x02\x02\x08\x03\x10\x07"s});
  EXPECT_THAT(read("'JSON'"), ElementsAre("1: 5"));
  EXPECT_THAT(read("'Protobuf', proto='" +
                   writeFile("m.proto", "message M { optional int64 ts = 1; optional int64 v = 2; }") + "'"),
              ElementsAre("2: 6", "3: 7"));
}

TEST_F(Kafka, ASinkTakesFewerAcknowledgements) {
  EXPECT_EQ(runPlan(sinkPlan(", options=[['kafka.acks', '1']]")).back().undelivered, 0);
  EXPECT_THAT(Recording().run(*toEnd()).rows(), ElementsAre("1: 1", "2: 2"));
}

TEST_F(Kafka, AFatalErrorOfTheProducerFailsTheRun) {
  rd_kafka_mock_push_request_errors(cluster_, kProduceRequest, 1, RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER);
  EXPECT_THAT([&] { runPlan(sinkPlan("")); }, testing::ThrowsMessage<IoError>(HasSubstr("sequence")));
}

TEST_F(Kafka, SettingsPassThroughAndSecretsStayOutOfThePlan) {
  const auto plan = [&](const char* option) {
    return "s = ACCESS({" + parameters_ + ", options=[" + option + "], " + kSchema + "})";
  };
  EXPECT_THAT(planError(plan("['kafka.no.such', 1]")), HasSubstr("no.such"));
  EXPECT_THAT(compileLast(plan("['kafka.sasl.password', 'hidden']"))->detail, Not(HasSubstr("hidden")));
}

}  // namespace
}  // namespace nostos
