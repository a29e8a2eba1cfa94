-- Each bid, with the sum of the bids on its auction in the 10 s up to it.
-- columns: auction bidder price
SELECT auction, bidder, price, SUM(price) OVER (
  PARTITION BY auction ORDER BY ts RANGE BETWEEN INTERVAL '10' SECOND PRECEDING AND CURRENT ROW) AS total
FROM bid
