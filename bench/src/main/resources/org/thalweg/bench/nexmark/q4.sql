-- The average winning price per category.
-- columns: auction_id expires category auction price
SELECT category, AVG(winning_price) AS average_price
FROM (
  SELECT a.category, MAX(b.price) AS winning_price
  FROM auction a JOIN bid b ON a.id = b.auction
  WHERE CAST(b.ts AS TIMESTAMP(3)) BETWEEN CAST(a.ts AS TIMESTAMP(3)) AND a.expires
  GROUP BY a.id, a.category)
GROUP BY category
