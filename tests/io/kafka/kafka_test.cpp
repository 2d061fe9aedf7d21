// Against librdkafka's mock cluster, which listens on loopback.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "tests/io/support.h"

namespace nostos {
namespace {

const std::string kSchema = "schema=[['ts','StartTimestamp'],['v','Long']]";

class Kafka : public testing::Test {
 protected:
  Kafka() {
    rd_kafka_conf_t* configuration = rd_kafka_conf_new();
    rd_kafka_conf_set(configuration, "test.mock.num.brokers", "1", nullptr, 0);
    rd_kafka_conf_set_log_cb(configuration, nullptr);
    producer_ = rd_kafka_new(RD_KAFKA_PRODUCER, configuration, nullptr, 0);
    rd_kafka_mock_cluster_t* cluster = rd_kafka_handle_mock_cluster(producer_);
    rd_kafka_mock_topic_create(cluster, "plant", 3, 1);
    topic_ = rd_kafka_topic_new(producer_, "plant", nullptr);
    parameters_ = fmt::format("transport='Kafka', protocol='CSV', broker='{}', topic='plant'",
                              rd_kafka_mock_cluster_bootstraps(cluster));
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

  rd_kafka_t* producer_;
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

TEST_F(Kafka, SettingsPassThroughAndSecretsStayOutOfThePlan) {
  const auto plan = [&](const char* option) {
    return "s = ACCESS({" + parameters_ + ", options=[" + option + "], " + kSchema + "})";
  };
  EXPECT_THAT(planError(plan("['kafka.no.such', 1]")), HasSubstr("no.such"));
  EXPECT_THAT(compileLast(plan("['kafka.sasl.password', 'hidden']"))->detail, Not(HasSubstr("hidden")));
}

}  // namespace
}  // namespace nostos
