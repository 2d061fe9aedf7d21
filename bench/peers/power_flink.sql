-- The file has more columns than are declared, which the CSV format allows only when it ignores errors.
CREATE TABLE plant (
    stamp STRING, idx BIGINT, mf01 DOUBLE, mf02 DOUBLE, mf03 DOUBLE,
    ts AS CAST(REPLACE(SUBSTRING(stamp FROM 1 FOR 23), 'T', ' ') AS TIMESTAMP(3)),
    WATERMARK FOR ts AS ts
) WITH ('connector' = 'filesystem', 'path' = 'DATA/plant.text', 'format' = 'csv', 'csv.field-delimiter' = '\t',
        'csv.ignore-parse-errors' = 'true', 'scan.watermark.emit.strategy' = 'on-event');
CREATE VIEW punctual AS
    SELECT * FROM plant WHERE CURRENT_WATERMARK(ts) IS NULL OR ts >= CURRENT_WATERMARK(ts);
CREATE VIEW each_second AS
    SELECT window_time AS ts, AVG(mf01) AS mf01, AVG(mf02) AS mf02, AVG(mf03) AS mf03
    FROM TUMBLE(TABLE punctual, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, window_time;
SELECT 208 / POWER(mf01, 1e0 / 3) + 208 / POWER(mf02, 1e0 / 3) + 208 / POWER(mf03, 1e0 / 3) FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ts DESC) AS place
    FROM TUMBLE(TABLE each_second, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
WHERE place = 1;
