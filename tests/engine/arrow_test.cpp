#include "tests/engine/collector.h"

namespace nostos {
namespace {

using testing::ElementsAre;

const std::string kEveryType =
    "readings = INPUT({schema=[['ts', 'StartTimestamp'], ['s', 'String'], ['n', 'Long'], ['d', 'Double'], ['b', "
    "'Boolean']]})";

TEST(Arrow, ExportedRowsOutliveTheirEngineAndImportAgain) {
  ArrowSchema schema{};
  ArrowArray array{};
  {
    Engine engine;
    engine.add(
        {.plan = kEveryType + "all = TIMEWINDOW({size=10, slide=10}, readings)\n out = ELEMENTWINDOW({size=5}, all)",
         .onRows = [&](const Rows& rows) { exportArrow(rows, &schema, &array); },
         .intervals = true});
    engine.input("readings").push({1, "one", {}, 1.5, true});
    engine.input("readings").push({2, {}, 2, {}, false});
    engine.drain();
  }
  ASSERT_EQ(array.length, 2);
  ASSERT_EQ(schema.n_children, 7);
  EXPECT_STREQ(schema.children[0]->format, "tsn:UTC");
  EXPECT_STREQ(schema.children[6]->name, "valid_to");
  EXPECT_EQ(array.children[6]->null_count, 2);

  Collector rows;
  Engine engine;
  engine.add({.plan = kEveryType, .onRows = rows.callback()});
  const NamedInput readings = engine.input("readings");
  readings.pushColumns(importArrow(schema, array, readings.schema()));
  schema.release(&schema);
  array.release(&array);
  EXPECT_EQ(array.release, nullptr);
  engine.drain();
  EXPECT_THAT(rows.rows, ElementsAre("1: one null 1.5 1", "2: null 2 null 0"));
}

TEST(Arrow, ImportFollowsOffsetsAndNarrowTypes) {
  const std::array<std::int16_t, 4> values{9, 9, -3, 9};
  const std::uint8_t validity = 0b0111;
  std::array<const void*, 2> buffers{&validity, values.data()};
  ArrowArray child{.length = 3, .null_count = -1, .offset = 1, .n_buffers = 2, .buffers = buffers.data()};
  ArrowArray* children = &child;
  const void* noValidity = nullptr;
  const ArrowArray array{.length = 2,
                         .offset = 1,
                         .n_buffers = 1,
                         .n_children = 1,
                         .buffers = &noValidity,
                         .children = &children,
                         .release = [](ArrowArray*) {}};
  ArrowSchema field{.format = "s", .name = "N"};
  ArrowSchema* fields = &field;
  const ArrowSchema schema{.format = "+s", .n_children = 1, .children = &fields, .release = [](ArrowSchema*) {}};

  const ColumnPtr column = importArrow(schema, array, {{"n", Type::Long}})[0];
  EXPECT_EQ(column->value(0), Value(-3));
  EXPECT_TRUE(column->isNull(1));
  EXPECT_THROW(importArrow(schema, array, {{"n", Type::String}}), DataError);
  EXPECT_THROW(importArrow(schema, array, {{"other", Type::Long}}), DataError);
}

}  // namespace
}  // namespace nostos
