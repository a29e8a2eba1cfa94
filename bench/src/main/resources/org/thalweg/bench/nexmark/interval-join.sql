-- The bids of each auction's first two seconds.
-- columns: auction_id item auction bidder price
SELECT a.id, a.item, b.bidder, b.price
FROM auction a JOIN bid b
ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '2' SECOND
