-- A jump back in the data repeats times, and a stream drops those rows as late.
WITH readings AS (
    SELECT column00 AS ts, column02 AS mf01, column03 AS mf02, column04 AS mf03
    FROM read_csv('plant.text', delim = '\t', header = false,
                  types = {'column00': 'TIMESTAMP', 'column02': 'BIGINT', 'column03': 'BIGINT', 'column04': 'BIGINT'})
    QUALIFY ts = max(ts) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
), seconds AS (
    SELECT max(ts) AS ts, avg(mf01) AS mf01, avg(mf02) AS mf02, avg(mf03) AS mf03
    FROM readings GROUP BY date_trunc('second', ts)
)
SELECT max(ts), 208 / cbrt(arg_max(mf01, ts)), 208 / cbrt(arg_max(mf02, ts)), 208 / cbrt(arg_max(mf03, ts))
FROM seconds GROUP BY date_trunc('minute', ts) ORDER BY 1;
