-- The ten highest bids per auction, with their places.
-- columns: auction bidder price channel url seq bid_extra
SELECT *
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, seq) AS place FROM bid)
WHERE place <= 10
