CREATE TABLE plant (
    stamp STRING, idx BIGINT, mf01 DOUBLE, mf02 DOUBLE, mf03 DOUBLE,
    c6 INT, c7 INT, c8 INT, c9 INT, c10 INT, c11 INT, c12 INT, c13 INT, c14 INT, c15 INT, c16 INT, c17 INT, c18 INT,
    c19 INT, c20 INT, c21 INT, c22 INT, c23 INT, c24 INT, c25 INT, c26 INT, c27 INT, c28 INT, c29 INT, c30 INT,
    c31 INT, c32 INT, c33 INT, c34 INT, c35 INT, c36 INT, c37 INT, c38 INT, c39 INT, c40 INT, c41 INT, c42 INT,
    c43 INT, c44 INT, c45 INT, c46 INT, c47 INT, c48 INT, c49 INT, c50 INT, c51 INT, c52 INT, c53 INT, c54 INT,
    c55 INT, c56 INT,
    ts AS CAST(REPLACE(SUBSTRING(stamp FROM 1 FOR 23), 'T', ' ') AS TIMESTAMP(3)),
    WATERMARK FOR ts AS ts
) WITH ('connector' = 'filesystem', 'path' = 'DATA/plant.text', 'format' = 'csv', 'csv.field-delimiter' = '\t',
         'scan.watermark.emit.strategy' = 'on-event');
CREATE VIEW punctual AS
    SELECT * FROM plant WHERE CURRENT_WATERMARK(ts) IS NULL OR ts >= CURRENT_WATERMARK(ts);
CREATE VIEW each_second AS
    SELECT window_time AS ts, AVG(mf01) AS mf01, AVG(mf02) AS mf02, AVG(mf03) AS mf03
    FROM TUMBLE(TABLE punctual, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, window_time;
SELECT 208 / POWER(mf01, 1e0 / 3) + 208 / POWER(mf02, 1e0 / 3) + 208 / POWER(mf03, 1e0 / 3) FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ts DESC) AS place
    FROM TUMBLE(TABLE each_second, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
WHERE place = 1;
