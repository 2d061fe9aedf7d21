CREATE TABLE events AS FROM 'events.csv';
CREATE TABLE ads AS FROM 'ads.csv';
-- The timed query.
SELECT sum((slot + 1) * (campaign + 1) * n) FROM (
    SELECT ts // 10000 AS slot, campaign, count(*) AS n
    FROM events JOIN ads ON ad_id = id WHERE event_type = 0 GROUP BY ALL);
