-- Category 10 auctions, joined to sellers from three states.
-- columns: person_id name city state auction_id seller category
SELECT p.name, p.city, p.state, a.id
FROM auction a JOIN person p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')
