-- Every auction, with its bids of 10,000 and more if it has any.
-- columns: auction_id item auction bidder price
SELECT a.id, a.item, b.bidder, b.price
FROM auction a LEFT JOIN (SELECT * FROM bid WHERE price >= 10000) b ON a.id = b.auction
