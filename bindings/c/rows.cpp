#include <cerrno>

#include "bindings/c/boundary.h"
#include "nostos/arrow.h"

namespace nostos::c {
namespace {

struct ExportedRows {
  std::vector<Rows> batches;
  std::size_t next = 0;

  static ExportedRows& of(ArrowArrayStream* stream) { return *static_cast<ExportedRows*>(stream->private_data); }

  static int giveSchema(ArrowArrayStream* stream, ArrowSchema* schema) try {
    const Rows& first = of(stream).batches[0];
    ArrowArray array{};
    exportArrow(noRows(first.stream(), first.schema(), first.hasEnds()), schema, &array);
    array.release(&array);
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }

  static int giveNext(ArrowArrayStream* stream, ArrowArray* array) try {
    auto& [batches, next] = of(stream);
    *array = {};
    if (next == batches.size() || batches[next].size() == 0) return 0;
    ArrowSchema schema{};
    exportArrow(batches[next++], &schema, array);
    schema.release(&schema);
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }
};

}  // namespace
}  // namespace nostos::c

size_t nostos_rows_count(const nostos_rows* rows) {
  std::size_t count = 0;
  for (const nostos::Rows& batch : rows->batches) count += batch.size();
  return count;
}

const char* nostos_rows_name(const nostos_rows* rows) { return rows->batches[0].stream().c_str(); }

nostos_error* nostos_rows_export(const nostos_rows* rows, ArrowArrayStream* out) {
  using nostos::c::ExportedRows;
  return nostos::c::guarded([&] {
    *out = {ExportedRows::giveSchema, ExportedRows::giveNext, [](ArrowArrayStream*) { return "out of memory"; },
            ExportedRows::release, new ExportedRows{rows->batches}};
  });
}

void nostos_rows_free(nostos_rows* rows) { delete rows; }
