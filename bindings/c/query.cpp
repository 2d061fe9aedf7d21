#include "bindings/c/handles.h"
#include "nostos/text.h"

using namespace nostos;     // NOLINT(google-build-using-namespace)
using namespace nostos::c;  // NOLINT(google-build-using-namespace)

Query nostos_query::delivering() const {
  Query result = query;
  result.onRows = [callback = query.onRows, box = inbox, from = from, until = until](const Rows& all) {
    const Rows rows = all.startingIn(from, until);
    if (rows.size() == 0) return;
    if (callback) return callback(rows);
    box->add(rows);
  };
  return result;
}

nostos_error* nostos_query_new(const char* script, const char* const* settings, nostos_query** out) {
  return guarded([&] {
    GivenSettings given(settings);
    const std::string language = given.find("language").value_or("sql");
    if (language != "sql" && language != "pql") throw UsageError(unknownName("language", language, {"sql", "pql"}));
    auto query = std::make_unique<nostos_query>();
    query->query = {.name = given.text("name"),
                    .plan = script,
                    .intervals = given.flag("intervals", false),
                    .path = "<" + language + ">",
                    .sql = language == "sql",
                    .final = given.flag("final", false)};
    query->needsOneResult = given.flag("one_result", false);
    query->from = given.integer("from", kBeginning);
    query->until = given.integer("until", kInfinity);
    query->inbox = std::make_shared<Inbox>(noRows("", {}));
    given.rejectUnread();
    *out = query.release();
  });
}

nostos_error* nostos_query_bind(nostos_query* query, const char* name, const nostos_value* value) {
  return guarded([&] { query->query.parameters[name] = valueOf(*value); });
}

void nostos_query_on_rows(nostos_query* query, nostos_error* (*callback)(void* data, nostos_rows* rows), void* data) {
  query->query.onRows = [=](const Rows& rows) { check(callback(data, new nostos_rows{{rows}})); };
}

int nostos_query_await(nostos_query* query, int64_t patience) { return query->inbox->await(patience) ? 1 : 0; }

nostos_error* nostos_query_take(nostos_query* query, nostos_rows** out) {
  return guarded([&] { *out = new nostos_rows{query->inbox->take()}; });
}

void nostos_query_free(nostos_query* query) { delete query; }
