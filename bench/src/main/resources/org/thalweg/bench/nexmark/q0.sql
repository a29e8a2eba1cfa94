-- Bids, passed through.
-- columns: auction bidder price bid_extra
SELECT auction, bidder, price, ts, extra FROM bid
