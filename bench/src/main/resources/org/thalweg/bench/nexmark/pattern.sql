-- Three rising bids in a row on one auction. Flink's CEP library runs the pattern.
-- columns: auction price seq
SELECT auction, first_price, last_price
FROM (SELECT auction, price, seq, ts FROM bid)
MATCH_RECOGNIZE (
  PARTITION BY auction
  ORDER BY ts, seq
  MEASURES A.price AS first_price, C.price AS last_price
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B C) WITHIN INTERVAL '10' SECOND
  DEFINE B AS B.price > A.price, C AS C.price > B.price)
