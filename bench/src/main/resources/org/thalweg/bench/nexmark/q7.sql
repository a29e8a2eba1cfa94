-- The highest bids of each window of 10 s.
-- columns: auction bidder price bid_extra
SELECT b.auction, b.price, b.bidder, b.ts, b.extra
FROM bid b JOIN (
  SELECT MAX(price) AS highest, window_time
  FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end, window_time) w
ON b.price = w.highest AND b.ts > w.window_time - INTERVAL '10' SECOND AND b.ts <= w.window_time
