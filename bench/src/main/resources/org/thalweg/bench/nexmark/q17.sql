-- Statistics of the bids per auction and day.
-- columns: auction price
SELECT auction, CAST(ts AS DATE) AS bid_day, COUNT(*) AS bids,
  MIN(price) AS lowest, MAX(price) AS highest, AVG(price) AS average, SUM(price) AS total
FROM bid
GROUP BY auction, CAST(ts AS DATE)
