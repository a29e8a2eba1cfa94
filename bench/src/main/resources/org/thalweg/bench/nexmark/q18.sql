-- The last bid of each bidder on each auction.
-- columns: auction bidder price channel url bid_extra
SELECT auction, bidder, price, channel, url, ts, extra
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS place FROM bid)
WHERE place = 1
