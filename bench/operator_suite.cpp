// Each operator alone on one thread, over readings with 100 keys.
#include "bench/in_memory.h"

namespace nostos::bench {
namespace {

constexpr std::size_t kRows = 2'000'000;

const std::string kViews = R"(
    a := TIMEWINDOW({size=100}, r)
    b := TIMEWINDOW({size=50}, r)
    ka := PROJECT({attributes=['k']}, a)
    kb := PROJECT({attributes=['k']}, b)
    rare := SELECT({predicate='v > 0.99'}, r)
    x = )";

const std::vector<std::pair<std::string, std::string>> kPlans{
    {"SELECT", "SELECT({predicate='v > 0.5 AND k < 90'}, r)"},
    {"PROJECT", "PROJECT({attributes=['k', 'v']}, r)"},
    {"MAP", "MAP({expressions=['v * 1.8 + 32', 'k + 1']}, r)"},
    {"STATEMAP", "STATEMAP({expressions=['v - __last_1.v'], group_by=['k']}, r)"},
    {"STATEMAP_feedback",
     "STATEMAP({expressions=[['coalesce(0.9 * __prev.e + 0.1 * v, v)', 'e']], group_by=['k']}, r)"},
    {"ROUTE", "ROUTE({predicates=['v > 0.9', 'v > 0.5']}, r)"},
    {"SAMPLE", "SAMPLE({samplerate=10}, r)"},
    {"TIMESHIFT", "TIMESHIFT({shift=5}, r)"},
    {"TIMESTAMP", "TIMESTAMP({start='ts', lateness=10}, r)"},
    {"TIMESTAMPTOPAYLOAD", "TIMESTAMPTOPAYLOAD(a)"},
    {"CHANGEDETECT", "CHANGEDETECT({attr=['v'], tolerance=0.5, group_by=['k']}, r)"},
    {"TIMEOUT", "TIMEOUT({after=400, group_by=['k']}, r)"},
    {"ALERT", "ALERT({fire='v > 0.9', fireFor=150, resolve='v < 0.5', group_by=['k']}, r)"},
    {"CALCLATENCY", "CALCLATENCY(r)"},
    {"TIMEWINDOW", "TIMEWINDOW({size=1000, slide=1000}, r)"},
    {"ELEMENTWINDOW", "ELEMENTWINDOW({size=10, partition=['k']}, r)"},
    {"SESSIONWINDOW", "SESSIONWINDOW({threshold=100, partition=['k']}, r)"},
    {"PREDICATEWINDOW", "PREDICATEWINDOW({start='v > 0.9', end='v < 0.1', partition=['k']}, r)"},
    {"AGGREGATE_tumbling",
     "AGGREGATE({aggregations=[['AVG', 'v', 'm']], group_by=['k']}, TIMEWINDOW({size=10000, slide=10000}, r))"},
    {"AGGREGATE_sliding", "AGGREGATE({aggregations=[['AVG', 'v', 'm']], group_by=['k']}, a)"},
    {"AGGREGATE_tree", "AGGREGATE({aggregations=[['AVG', 'v', 'm']]}, UNION(a, b))"},
    {"AGGREGATE_percentile", "AGGREGATE({aggregations=[['P99', 'v', 'm']]}, a)"},
    {"REGRESSION", "REGRESSION({x='ts', y='v'}, a)"},
    {"UNION", "UNION(r, r)"},
    {"JOIN", "JOIN({predicate='a.k = b.k AND a.v < b.v'}, a, b)"},
    {"LEFTJOIN", "LEFTJOIN({predicate='a.k = b.k AND a.v < b.v'}, a, b)"},
    {"EXISTENCE", "EXISTENCE({type='EXISTS', predicate='a.k = b.k'}, a, b)"},
    {"ENRICH", "ENRICH({predicate='rare.k = a.k', group_by=['k']}, rare, a)"},
    {"INTERSECTION", "INTERSECTION(ka, kb)"},
    {"DIFFERENCE", "DIFFERENCE(ka, kb)"},
    {"DISTINCT", "DISTINCT(ka)"},
    {"TOPK", "TOPK({k=5, scoringFunction='v'}, a)"},
    {"BUFFEREDFILTER", "BUFFEREDFILTER({predicate='k = 1', bufferTime=200, deliverTime=700}, r, rare)"},
    {"SASE_kleene",
     "SASE({query='PATTERN SEQ(r+ u[], r d) WHERE partition_contiguity(u[], d) { [k] AND u[i].v > u[i-1].v AND d.v < "
     "0.1 }"
     " WITHIN 1000 RETURN count(u[].v) AS n'}, r)"},
};

}  // namespace

void addOperatorSuite() {
  for (const auto& entry : kPlans) {
    add("Operator/" + entry.first, 3, [plan = kReadings + kViews + entry.second](benchmark::State& state) {
      static const Table readings = makeReadings(kRows, 100);
      throughput(state, kRows, [&] { return runInMemory({plan}, {{"r", &readings}}, 1); });
    });
  }
}

}  // namespace nostos::bench
