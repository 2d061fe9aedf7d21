-- DuckDB writes the data of everyday.toml: a market, a network and a shop, in the spellings that their systems export.
CREATE MACRO pick(i, salt, n) AS (hash(salt, i) % n)::BIGINT;
-- The square makes a few keys far commoner than the rest.
CREATE MACRO skewed(i, salt, n) AS floor(n * pow(pick(i, salt, 1000000) / 1e6, 2))::BIGINT;
CREATE MACRO iso(micros) AS strftime(make_timestamp(1750000000000000 + micros), '%Y-%m-%dT%H:%M:%S.%fZ');

COPY (SELECT iso(i * 4000 + pick(i, 1, 4000)) AS ts, 'S' || skewed(i, 2, 3000) AS symbol,
             round(20 + pick(i, 3, 900000) / 1e4, 4) AS price, 1 + skewed(i, 4, 5000) AS size,
             ['XNYS', 'XNAS', 'BATS'][1 + pick(i, 5, 3)] AS venue, 900000000000 + i AS trade
      FROM range(4000000) t(i)) TO 'trades.csv';
COPY (SELECT iso(i * 8000 + pick(i, 1, 8000)) AS ts, 'S' || skewed(i, 6, 3000) AS symbol,
             round(20 + pick(i, 7, 9000) / 1e2, 2) AS bid, round(20.5 + pick(i, 7, 9000) / 1e2, 2) AS ask
      FROM range(2000000) t(i)) TO 'quotes.csv';

COPY (SELECT iso(i * 2000) AS ts,
             {ip: '10.' || skewed(i, 1, 40) || '.' || pick(i, 2, 16) || '.' || pick(i, 3, 8), port: 1024 + pick(i, 4, 60000)} AS src,
             {ip: '172.16.0.' || pick(i, 5, 250), port: skewed(i, 6, 2000)} AS dst, 40 + skewed(i, 7, 150000) AS bytes,
             ['allowed by rule ', 'denied by rule ', 'reset, timeout after '][1 + skewed(i, 8, 3)] || pick(i, 9, 90) AS note
      FROM range(2000000) t(i)) TO 'flows.jsonl' (FORMAT JSON);

COPY (SELECT i AS customer, 'country ' || skewed(i, 1, 60) AS country FROM range(200000) t(i)) TO 'customers.csv';
COPY (SELECT iso(i * 20000) AS ts, md5(i::TEXT)[1:20] AS id, skewed(i, 2, 200000) AS customer,
             round(pick(i, 3, 50000) / 100, 2) AS amount, 'Gift, size "' || pick(i, 4, 50) || '"' AS item
      FROM range(3000000) t(i)) TO 'orders.csv';
COPY (SELECT iso(i * 20000 + pick(i, 5, 150000000)) AS ts, md5(i::TEXT)[1:20] AS id, pick(i, 6, 4) AS method
      FROM range(3000000) t(i) WHERE pick(i, 7, 10) > 0 ORDER BY ts) TO 'payments.csv';
