package org.thalweg.bench.nexmark;

import java.util.Locale;

/** The columns of the one table that holds people, auctions and bids. Others' columns are null. */
enum Column {
    KIND(Kind.ANY, "BIGINT"),
    /** The event's number. It breaks ties between bids. */
    SEQ(Kind.ANY, "BIGINT NOT NULL"),
    TS(Kind.ANY, "TIMESTAMP(3)"),

    PERSON_ID(Kind.PERSON, "BIGINT"),
    NAME(Kind.PERSON, "STRING"),
    EMAIL(Kind.PERSON, "STRING"),
    CREDIT_CARD(Kind.PERSON, "STRING"),
    CITY(Kind.PERSON, "STRING"),
    STATE(Kind.PERSON, "STRING"),
    PERSON_EXTRA(Kind.PERSON, "STRING"),

    AUCTION_ID(Kind.AUCTION, "BIGINT"),
    ITEM(Kind.AUCTION, "STRING"),
    DESCRIPTION(Kind.AUCTION, "STRING"),
    INITIAL_BID(Kind.AUCTION, "BIGINT"),
    RESERVE(Kind.AUCTION, "BIGINT"),
    EXPIRES(Kind.AUCTION, "TIMESTAMP(3)"),
    SELLER(Kind.AUCTION, "BIGINT"),
    CATEGORY(Kind.AUCTION, "BIGINT"),
    AUCTION_EXTRA(Kind.AUCTION, "STRING"),

    AUCTION(Kind.BID, "BIGINT"),
    BIDDER(Kind.BID, "BIGINT"),
    PRICE(Kind.BID, "BIGINT"),
    CHANNEL(Kind.BID, "STRING"),
    URL(Kind.BID, "STRING"),
    BID_EXTRA(Kind.BID, "STRING");

    final Kind kind;
    final String sqlType;

    Column(Kind kind, String sqlType) {
        this.kind = kind;
        this.sqlType = sqlType;
    }

    String sqlName() {
        return name().toLowerCase(Locale.ROOT);
    }

    static Column named(String sqlName) {
        return valueOf(sqlName.toUpperCase(Locale.ROOT));
    }

    /**
     * A view drops its own name from a column's: {@code auction_id} is the auction's {@code id}.
     */
    String nameInView() {
        return sqlName().replace(kind.viewName() + "_", "");
    }
}
