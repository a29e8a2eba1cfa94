-- Every bid joined to its category 10 auction, with all columns.
-- columns: auction_id item description initial_bid reserve expires seller category auction_extra
-- columns: auction bidder price channel url bid_extra
SELECT b.auction, b.bidder, b.price, b.channel, b.url, CAST(b.ts AS TIMESTAMP(3)) AS placed, b.extra,
  a.item, a.description, a.initial_bid, a.reserve, CAST(a.ts AS TIMESTAMP(3)) AS opened, a.expires,
  a.seller, a.category, a.extra AS auction_extra
FROM bid b JOIN auction a ON b.auction = a.id
WHERE a.category = 10
