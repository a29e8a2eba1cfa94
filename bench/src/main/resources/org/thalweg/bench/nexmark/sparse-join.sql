-- One bid in a hundred meets a person, long after it was stored. The join key is the bids' primary
-- key, so the join keeps each as a value.
-- columns: seq name price bid_extra
SELECT b.seq, b.price, b.bid_extra, p.name
FROM keyed_events b JOIN keyed_events p ON b.seq = p.seq / 2
WHERE b.kind = 2 AND p.kind = 0
