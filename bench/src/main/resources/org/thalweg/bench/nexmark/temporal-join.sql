-- Each bid, with its auction as it stood at the time.
-- columns: auction_id item reserve auction bidder price
WITH versions AS (
  SELECT id, item, reserve, ts
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS place FROM auction)
  WHERE place = 1)
SELECT b.auction, b.bidder, b.price, a.item, a.reserve
FROM bid b JOIN versions FOR SYSTEM_TIME AS OF b.ts a ON b.auction = a.id
