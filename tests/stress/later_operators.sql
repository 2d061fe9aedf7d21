-- Read after every_operator.pql: the operators that came after the first release.
CREATE VIEW few AS SELECT * FROM r WHERE v % 16 = 2;
CREATE QUERY filled AS
  SELECT time_bucket_gapfill(INTERVAL 200 MILLISECONDS, ts) AS t, k, locf(arg_max(x, v)), interpolate(avg(x)),
         count(DISTINCT v), increase(v), mode(v), string_agg(v) FROM few GROUP BY t, k;
CREATE QUERY framed AS
  SELECT ts, lag(v) OVER w, stddev(x) OVER (w RANGE INTERVAL 500 MILLISECONDS PRECEDING), lead(x, 2) OVER (ORDER BY ts)
  FROM few WINDOW w AS (PARTITION BY k ORDER BY ts);
CREATE QUERY ranked AS
  SELECT ts, v FROM few QUALIFY rank() OVER (PARTITION BY time_bucket(INTERVAL 1 SECOND, ts), k ORDER BY v DESC) <= 2;
CREATE QUERY nearest AS SELECT l.ts, o.v FROM few l ASOF LEFT JOIN some o ON l.k = o.k AND l.ts >= o.ts;
CREATE QUERY either AS
  SELECT l.v, o.v FROM few l FULL JOIN some o ON l.k = o.k AND o.ts BETWEEN l.ts AND l.ts + INTERVAL 90 MILLISECONDS;
CREATE QUERY visits AS SELECT k, count(*) FROM few GROUP BY k, SESSION(ts, INTERVAL 300 MILLISECONDS);
CREATE QUERY dips AS SELECT * FROM few MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES avg(D.x) AS mean
  PATTERN (D+ U) WITHIN INTERVAL 1 SECOND DEFINE D AS v < prev(v), U AS v > first(v));
CREATE QUERY sorted AS SELECT ts, v FROM few WHERE v < 100 ORDER BY x, ts LIMIT 200000 OFFSET 5;
CREATE QUERY in_order AS SELECT ts, v FROM few ORDER BY time_bucket(INTERVAL 1 SECOND, ts), v LIMIT 5000;
CREATE ALERT high ON r PER k FIRE WHEN v > 700 FOR 25 RESOLVE WHEN v < 300 FOR 10 REPORT avg(x), median(v), last(k);
CREATE ALERT low ON (SELECT k, avg(v) AS mean FROM few [ROWS 9] GROUP BY k) PER k FIRE WHEN mean < 300 FOR 20;
CREATE ALERT gone ON few PER v FIRE WHEN SILENT FOR 700 FORGET AFTER 1500 REPORT count(*);
#PARSER PQL
runs = COALESCE({attr=['k'], startPredicate='v > 500', endPredicate='v < 100', aggregations=[['SKEW', 'x', 's']]}, few)
newest = JOIN({predicate='w < v', elementSizePort0=2, elementSizePort1=1, group_by_port_1=['k'], keepEndTimestamp=true},
              ELEMENTWINDOW({size=3, drainAtDone=true}, MAP({expressions=[['v + 800', 'w']]}, few)), few)
standing = FINAL(AGGREGATE({aggregations=[['SUM', 'x', 'total']], group_by=['k']}, few))
