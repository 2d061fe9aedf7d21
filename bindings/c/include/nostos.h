/* The C interface of Nostos, whose binary form stays stable. The manual's page on C has the settings.
 *
 * A function that can fail returns an error, which the caller frees, or NULL. Text is UTF-8, and times and waits are
 * nanoseconds. `settings` is NULL, or names and values in turns that end with NULL. Any thread may use an engine, an
 * input or a query. Each `free` takes NULL too. */
#ifndef NOSTOS_C_INTERFACE
#define NOSTOS_C_INTERFACE

/* NOLINTBEGIN */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow fixes these structures and their guards, so any other definition of them will do too. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};
#endif

typedef struct nostos_call nostos_call;
typedef struct nostos_engine nostos_engine;
typedef struct nostos_error nostos_error;
typedef struct nostos_input nostos_input;
typedef struct nostos_options nostos_options;
typedef struct nostos_query nostos_query;
typedef struct nostos_rows nostos_rows;

const char* nostos_version(void);
/* For text and bytes that the library has returned. */
void nostos_free(void* memory);

/* ---- Errors ---- */

enum {
  NOSTOS_ERROR_PLAN = 1, /* The message has the place and the line with a caret. */
  NOSTOS_ERROR_DATA,
  NOSTOS_ERROR_IO,
  NOSTOS_ERROR_LIMIT,
  NOSTOS_ERROR_USAGE,
  NOSTOS_ERROR_CALLBACK, /* From nostos_error_new. */
  NOSTOS_ERROR_FULL,     /* A push that may not wait has found no room, and took nothing. */
  NOSTOS_ERROR_OTHER
};

/* For a callback to return, which fails the engine. */
nostos_error* nostos_error_new(const char* message);
int nostos_error_kind(const nostos_error* error);
const char* nostos_error_message(const nostos_error* error);
void nostos_error_free(nostos_error* error);

/* ---- Values and rows ---- */

enum { NOSTOS_NULL, NOSTOS_BOOLEAN, NOSTOS_LONG, NOSTOS_DOUBLE, NOSTOS_STRING, NOSTOS_TIMESTAMP };

typedef struct nostos_value {
  int64_t type;
  /* A Boolean, a Long, a Timestamp, or the bytes of a String. */
  int64_t integer;
  double real;
  const char* text;
} nostos_value;

size_t nostos_rows_count(const nostos_rows* rows);
/* The stream that they are of. */
const char* nostos_rows_name(const nostos_rows* rows);
/* Any number of times. The stream shares the values, and may outlive the rows and their engine. */
nostos_error* nostos_rows_export(const nostos_rows* rows, struct ArrowArrayStream* out);
void nostos_rows_free(nostos_rows* rows);

/* ---- Options of an engine ---- */

/* Gets the rows in which no argument is null, and owns them. It gives one result for each through a `nostos_call_...`.
 * Several threads may call it at once, and the same arguments must always give the same results. It must not wait
 * for its engine, change it or stop it, except through nostos_engine_interrupt. */
typedef nostos_error* (*nostos_function)(void* data, nostos_rows* arguments, nostos_call* call);
/* Opens what `FROM 'x.parquet'` names, with at least these top-level columns. If `columns` is NULL, only the schema of
 * all is read. */
typedef nostos_error* (*nostos_parquet_reader)(void* data, const char* pattern, const char* const* columns,
                                               struct ArrowArrayStream* out);

nostos_error* nostos_options_new(const char* const* settings, nostos_options** out);
/* Lets nostos_engine_save work, and unless `size` is zero resumes from what that gave. */
nostos_error* nostos_options_set_state(nostos_options* options, const void* bytes, size_t size);
nostos_error* nostos_options_add_function(nostos_options* options, const char* name, const int* parameter_types,
                                          size_t parameters, int result_type, nostos_function function, void* data);
void nostos_options_read_parquet(nostos_options* options, nostos_parquet_reader reader, void* data);
/* Hears warnings, and what happens to sources and sinks, on any thread. */
void nostos_options_on_message(nostos_options* options, void (*listener)(void* data, const char* text), void* data);
void nostos_options_free(nostos_options* options);

nostos_error* nostos_call_return_values(nostos_call* call, const nostos_value* values, size_t count);
/* A plain array, which stays the caller's. */
nostos_error* nostos_call_return_arrow(nostos_call* call, const struct ArrowSchema* schema,
                                       const struct ArrowArray* array);

/* ---- Queries ---- */

nostos_error* nostos_query_new(const char* script, const char* const* settings, nostos_query** out);
/* Gives `$name` in SQL a value. These two are for a query that has not been added yet. */
nostos_error* nostos_query_bind(nostos_query* query, const char* name, const nostos_value* value);
/* The callback owns the rows. All of an engine's run on one thread, and while one is slow the sources pause. */
void nostos_query_on_rows(nostos_query* query, nostos_error* (*callback)(void* data, nostos_rows* rows), void* data);
/* Without a callback, results wait in memory. This says whether some do, after waiting for at most `patience`. */
int nostos_query_await(nostos_query* query, int64_t patience);
/* The oldest that are waiting, as far as they are of one stream. If none are, no rows of the last result. */
nostos_error* nostos_query_take(nostos_query* query, nostos_rows** out);
/* Does not remove it from its engine. */
void nostos_query_free(nostos_query* query);

/* ---- Engines ---- */

/* `options` may be NULL, and may be freed afterwards. */
nostos_error* nostos_engine_new(const nostos_options* options, nostos_engine** out);
/* Stops it first. Not for a callback. */
void nostos_engine_free(nostos_engine* engine);

/* Reads the stream to its end and releases it. Queries may then read its rows, which are not copied, as `name`. */
nostos_error* nostos_engine_add_table(nostos_engine* engine, const char* name, struct ArrowArrayStream* stream,
                                      const char* const* settings);
nostos_error* nostos_engine_add(nostos_engine* engine, nostos_query* query);
/* Swaps it in for the query of its name. */
nostos_error* nostos_engine_replace(nostos_engine* engine, nostos_query* query);
nostos_error* nostos_engine_remove(nostos_engine* engine, const char* name);
/* `what` is "plan" for text, or for JSON "estimate" or "distribution". It runs nothing. */
nostos_error* nostos_engine_describe(nostos_engine* engine, const nostos_query* query, const char* what,
                                     const char* const* settings, char** out);
/* JSON, with an object for each source, operator and sink. */
nostos_error* nostos_engine_statistics(nostos_engine* engine, char** out);
/* Asks for a stop and returns at once, so a callback or function may call it. With `discard`, the work that has been
 * accepted is dropped: the engine fails, and takes no last checkpoint. */
nostos_error* nostos_engine_interrupt(nostos_engine* engine, int discard);

/* Each of the rest starts the engine if need be. */

/* Waits for at most `patience`. `ended` is set if every source has ended, or the engine has stopped or failed. */
nostos_error* nostos_engine_await(nostos_engine* engine, int64_t patience, int* ended);
/* Returns when every result that the input so far determines has been delivered, or with the engine's failure. */
nostos_error* nostos_engine_flush(nostos_engine* engine);
/* Ends every input, which closes all windows, and waits for the other sources and the last results. */
nostos_error* nostos_engine_drain(nostos_engine* engine);
/* Delivers what the input so far determines, and closes no window. In a callback it only asks for that. */
nostos_error* nostos_engine_stop(nostos_engine* engine);
nostos_error* nostos_engine_checkpoint(nostos_engine* engine);
/* Takes a checkpoint, and gives it as bytes. */
nostos_error* nostos_engine_save(nostos_engine* engine, void** bytes, size_t* size);
/* A stream that a query has declared without a transport. The handle may outlive the engine. */
nostos_error* nostos_engine_input(nostos_engine* engine, const char* name, nostos_input** out);

/* ---- Inputs ----
 *
 * With `wait`, a push blocks while too much is unprocessed. A callback may not wait. `position` may be NULL, and is the
 * caller's own place in its data, which checkpoints keep. */

/* No rows, with its columns. */
nostos_error* nostos_input_columns(const nostos_input* input, nostos_rows** out);
/* Whole rows, one after another. A Long in a Timestamp column counts base units. */
nostos_error* nostos_input_push_values(nostos_input* input, const nostos_value* values, size_t count, int wait,
                                       const char* position);
/* A struct array, whose children are matched by name and copied. Both structures stay the caller's. */
nostos_error* nostos_input_push_arrow(nostos_input* input, const struct ArrowSchema* schema,
                                      const struct ArrowArray* array, int wait, const char* position);
/* Promises that no later row starts before `time`. */
nostos_error* nostos_input_heartbeat(nostos_input* input, const nostos_value* time, int wait);
nostos_error* nostos_input_end(nostos_input* input);
/* That of the last push which the recovered checkpoint holds, or NULL. */
const char* nostos_input_position(const nostos_input* input);
void nostos_input_free(nostos_input* input);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
