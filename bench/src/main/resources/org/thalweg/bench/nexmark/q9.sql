-- Each auction's winning bid, with all columns. Of equal bids, the first wins.
-- Price and tie-break are one sort key: with two, Flink 2.3 does not retract a beaten bid.
-- columns: auction_id item description initial_bid reserve expires seller category auction_extra
-- columns: auction bidder price seq bid_extra
SELECT id, item, description, initial_bid, reserve, opened, expires, seller, category, extra,
  auction, bidder, price, placed, bid_extra
FROM (
  SELECT a.id, a.item, a.description, a.initial_bid, a.reserve,
    CAST(a.ts AS TIMESTAMP(3)) AS opened, a.expires, a.seller, a.category, a.extra,
    b.auction, b.bidder, b.price, CAST(b.ts AS TIMESTAMP(3)) AS placed, b.extra AS bid_extra,
    ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price * 4294967296 - b.seq DESC) AS place
  FROM auction a JOIN bid b ON a.id = b.auction
  WHERE CAST(b.ts AS TIMESTAMP(3)) BETWEEN CAST(a.ts AS TIMESTAMP(3)) AND a.expires)
WHERE place = 1
