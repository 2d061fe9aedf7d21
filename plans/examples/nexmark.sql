-- The 23 questions of the Nexmark benchmark, about the people, auctions and bids of an auction site.
--   nostos generate nexmark | nostos run plans/examples/nexmark.sql --output q5
#DEFINE INPUT -

CREATE STREAM event (ts TIMESTAMP, kind TEXT, id BIGINT, person BIGINT, price BIGINT, name TEXT, city TEXT, state TEXT,
                     category BIGINT, expires TIMESTAMP, channel TEXT, url TEXT)
WITH (filename = '${INPUT}', header = true);
CREATE VIEW person AS SELECT ts, id, name, city, state FROM event WHERE kind = 'person';
CREATE VIEW auction AS SELECT ts, id, person AS seller, name AS item, category, expires FROM event WHERE kind = 'auction';
CREATE VIEW bid AS SELECT ts, id AS auction, person AS bidder, price, channel, url FROM event WHERE kind = 'bid';

-- Every bid, every bid in euros, and the bids on a few auctions.
CREATE QUERY q0 AS SELECT * FROM bid;
CREATE QUERY q1 AS SELECT ts, auction, bidder, 0.908 * price AS euros FROM bid;
CREATE QUERY q2 AS SELECT auction, price FROM bid WHERE auction % 123 = 0;

-- Who in three states sells in one category?
CREATE QUERY q3 AS
  SELECT name, city, state, a.id FROM auction a JOIN person p ON a.seller = p.id
  WHERE category = 10 AND state IN ('OR', 'ID', 'CA');

-- The winning bid of each auction (question 9), and its mean for each category and over each seller's last ten.
CREATE VIEW won AS
  SELECT a.id, seller, category, b.ts, bidder, price FROM auction a JOIN bid b ON a.id = b.auction
  WHERE b.ts BETWEEN a.ts AND a.expires
  QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY price DESC, b.ts) = 1;
CREATE QUERY q4 AS SELECT category, avg(price) AS mean FROM won GROUP BY category EMIT FINAL;
CREATE QUERY q6 AS
  SELECT seller, avg(price) OVER (PARTITION BY seller ORDER BY ts ROWS 9 PRECEDING) AS mean FROM won;
CREATE QUERY q9 AS SELECT * FROM won;

-- Every two seconds, the auctions with the most bids in the last ten.
CREATE QUERY q5 AS
  SELECT window_end, auction, count(*) AS bids
  FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECONDS, INTERVAL '10' SECONDS))
  GROUP BY window_end, auction QUALIFY rank() OVER (PARTITION BY window_end ORDER BY bids DESC) = 1;

-- The highest bids of each ten seconds.
CREATE QUERY q7 AS
  SELECT ts, auction, bidder, price FROM bid
  QUALIFY rank() OVER (PARTITION BY time_bucket(INTERVAL 10 SECONDS, ts) ORDER BY price DESC) = 1;

-- Who opened an auction in the same ten seconds in which they joined?
CREATE QUERY q8 AS
  SELECT id, name, time_bucket(INTERVAL 10 SECONDS, ts) AS joined FROM person p
  WHERE EXISTS (SELECT * FROM auction a WHERE a.seller = p.id
                AND time_bucket(INTERVAL 10 SECONDS, a.ts) = time_bucket(INTERVAL 10 SECONDS, p.ts));

-- Bids with the day and minute under which an archive files them.
CREATE QUERY q10 AS SELECT *, date_format(ts, 'yyyy-MM-dd') AS day, date_format(ts, 'HH:mm') AS minute FROM bid;

-- How often does a bidder bid in one visit, and in each ten seconds? Nexmark takes those from the clock.
CREATE QUERY q11 AS
  SELECT bidder, count(*) AS bids, SESSION_START(ts, INTERVAL '10' SECONDS) AS since,
         SESSION_END(ts, INTERVAL '10' SECONDS) AS until
  FROM bid GROUP BY bidder, SESSION(ts, INTERVAL '10' SECONDS);
CREATE QUERY q12 AS
  SELECT bidder, window_start, count(*) AS bids FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECONDS))
  GROUP BY bidder, window_start;

-- Each bid with what a table says about it.
CREATE TABLE channel WITH (filename = '${PLAN_DIR}/nexmark_channels.csv');
CREATE QUERY q13 AS SELECT auction, bidder, price, fee FROM bid JOIN channel USING (channel);

-- Large bids, with the time of day and a count of letters.
CREATE QUERY q14 AS
  SELECT auction, 0.908 * price AS euros, length(url) - length(replace(url, 'c', '')) AS letters,
         CASE WHEN hour(ts) BETWEEN 8 AND 18 THEN 'day' WHEN hour(ts) IN (7, 19) THEN 'other' ELSE 'night' END AS period
  FROM bid WHERE euros > 1000000 AND euros < 50000000;

-- Daily figures by class of price: for the site, for each channel and for each auction.
CREATE VIEW classed AS
  SELECT *, time_bucket(INTERVAL 1 DAY, ts) AS day, price < 10000 AS is_low, price >= 1000000 AS is_high FROM bid;
CREATE QUERY q15 AS
  SELECT day, count(*) AS bids, count_if(is_low) AS low, count(DISTINCT bidder) AS bidders,
         count(DISTINCT bidder) FILTER (WHERE is_high) AS high_bidders, count(DISTINCT auction) AS auctions
  FROM classed GROUP BY day EMIT FINAL;
CREATE QUERY q16 AS
  SELECT day, channel, max(date_format(ts, 'HH:mm')) AS latest, count(*) AS bids, count(DISTINCT bidder) AS bidders,
         count(DISTINCT auction) FILTER (WHERE is_low) AS low_auctions
  FROM classed GROUP BY day, channel EMIT FINAL;
CREATE QUERY q17 AS
  SELECT day, auction, count(*) AS bids, count_if(is_high) AS high, min(price), max(price), avg(price), sum(price)
  FROM classed GROUP BY day, auction EMIT FINAL;

-- Each bidder's last bid on each auction, and each auction's ten highest bids.
CREATE QUERY q18 AS SELECT * FROM bid QUALIFY row_number() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) = 1;
CREATE QUERY q19 AS
  SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bid)
  WHERE place <= 10;

-- The bids in one category, each with its auction.
CREATE QUERY q20 AS
  SELECT auction, bidder, price, item, seller FROM bid b JOIN auction a ON b.auction = a.id WHERE category = 10;

-- A number for each bid's channel, and the folders of its address.
CREATE QUERY q21 AS
  SELECT auction, bidder, CASE channel WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2'
                          WHEN 'baidu' THEN '3' ELSE regexp_extract(url, 'channel_id=([^&]*)', 1) END AS channel_id
  FROM bid;
CREATE QUERY q22 AS
  SELECT auction, split_index(url, '/', 3) AS first, split_index(url, '/', 4) AS second, split_index(url, '/', 5) AS third
  FROM bid;
