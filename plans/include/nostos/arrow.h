// Batches in and out through the Arrow C Data Interface, which needs no Arrow library.
#pragma once

#include <cstdint>

#include "nostos/named_input.h"
#include "nostos/rows.h"

// The two structures and the guard's name are fixed by that interface, so any other definition of them will do too.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

extern "C" {
struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};
}

#endif

namespace nostos {

/// Fills in a struct array with one child for each column, and `valid_from` and `valid_to` if the rows have ends.
/// Numbers, times and text are not copied. The caller must release both structures.
void exportArrow(const Rows& rows, ArrowSchema* schema, ArrowArray* array);

/// Copies a struct array's children into columns for NamedInput::pushColumns, matching them to `wanted` by name, which
/// is dotted for nested structs. It throws DataError for what does not fit. `unit` is what a number counts as a time or
/// a duration. The structures stay the caller's.
std::vector<ColumnPtr> importArrow(const ArrowSchema& schema, const ArrowArray& array, const Schema& wanted,
                                   Duration unit = kMillisecond);

}  // namespace nostos
