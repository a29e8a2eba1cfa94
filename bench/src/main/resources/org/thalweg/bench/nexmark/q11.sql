-- Bids per bidder and session, with a gap of 10 s.
-- columns: bidder
SELECT bidder, COUNT(*) AS bids,
  SESSION_START(ts, INTERVAL '10' SECOND) AS started,
  SESSION_END(ts, INTERVAL '10' SECOND) AS ended
FROM bid
GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND)
