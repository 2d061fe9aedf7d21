-- Ignoring parse errors skips the header lines. The join drops the time attribute, so the counts are made for each ad
-- first and added up for the campaign by the reader.
CREATE TABLE events (
    millis BIGINT, ad_id BIGINT, event_type INT,
    ts AS TO_TIMESTAMP_LTZ(COALESCE(millis, 0), 3),
    WATERMARK FOR ts AS ts
) WITH ('connector' = 'filesystem', 'path' = 'DATA/events.csv', 'format' = 'csv', 'csv.ignore-parse-errors' = 'true');
CREATE TABLE ads (id BIGINT, campaign BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'DATA/ads.csv', 'format' = 'csv', 'csv.ignore-parse-errors' = 'true');
SELECT (slot + 1) * (campaign + 1) * n FROM ads JOIN (
    SELECT MIN(millis) / 10000 AS slot, ad_id, COUNT(*) AS n
    FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)
    WHERE event_type = 0 GROUP BY window_start, window_end, ad_id) ON ad_id = id;
