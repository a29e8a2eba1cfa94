package org.thalweg.bench.nexmark;

import java.io.Serializable;
import org.apache.flink.configuration.ReadableConfig;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.job.Schedule;

/**
 * Nexmark's model. Every value is a function of the seed, the event's number and the column, so a
 * restart, a projection and the parallelism change none of them.
 */
public record AuctionSite(long seed, Schedule schedule, int bidPadding) implements Serializable {
    private static final int EVENTS_PER_ROUND = 50;
    private static final int AUCTIONS_PER_ROUND = 3;
    private static final long FIRST_ID = 1000;
    private static final int HOT_STRIDE = 100;
    private static final int OPEN_AUCTIONS = 100;
    private static final int ACTIVE_PEOPLE = 1000;
    private static final int HOT_CHANNELS = 4;
    private static final int COLD_CHANNELS = 10_000;
    private static final double LOG_PRICE_RANGE = Math.log(1e6);

    public static AuctionSite of(ReadableConfig config) {
        return new AuctionSite(
                Dice.roll(config.get(BenchOptions.SEED), 0),
                Schedule.of(config),
                config.get(BenchOptions.BID_PADDING));
    }

    public long auctionOfBid(long event) {
        long roll = roll(event, Column.AUCTION);
        return pick(newestAuction(event), (roll & 1) == 0, OPEN_AUCTIONS, roll);
    }

    public long bidder(long event) {
        return person(event, Column.BIDDER);
    }

    public long price(long event) {
        return price(event, Column.PRICE);
    }

    Kind kind(long event) {
        long place = event % EVENTS_PER_ROUND;
        return place == 0 ? Kind.PERSON : place <= AUCTIONS_PER_ROUND ? Kind.AUCTION : Kind.BID;
    }

    long personId(long event) {
        return FIRST_ID + event / EVENTS_PER_ROUND;
    }

    long auctionId(long event) {
        return FIRST_ID + newestAuction(event);
    }

    long person(long event, Column column) {
        long roll = roll(event, column);
        return pick(event / EVENTS_PER_ROUND, (roll & 3) != 0, ACTIVE_PEOPLE, roll);
    }

    long price(long event, Column column) {
        return Math.round(100 * Math.exp(LOG_PRICE_RANGE * Dice.fraction(roll(event, column))));
    }

    long category(long event) {
        return 10 + Dice.below(roll(event, Column.CATEGORY), 5);
    }

    long channel(long event) {
        long roll = roll(event, Column.CHANNEL);
        return (roll & 1) == 0
                ? Dice.below(roll, HOT_CHANNELS)
                : HOT_CHANNELS + Dice.below(roll, COLD_CHANNELS);
    }

    long expiryMillis(long event) {
        long longestEvents = 2L * OPEN_AUCTIONS * EVENTS_PER_ROUND / AUCTIONS_PER_ROUND;
        long longestMillis = Math.max(1, longestEvents / schedule.eventsPerMillisecond());
        return schedule.millisOf(event)
                + 1
                + Dice.below(roll(event, Column.EXPIRES), longestMillis);
    }

    @SuppressWarnings("EnumOrdinal")
    long roll(long event, Column column) {
        return Dice.roll(seed, event << 5 | column.ordinal());
    }

    private static long newestAuction(long event) {
        long inThisRound = Math.min(event % EVENTS_PER_ROUND, AUCTIONS_PER_ROUND);
        return Math.max(0, event / EVENTS_PER_ROUND * AUCTIONS_PER_ROUND + inThisRound - 1);
    }

    private static long pick(long newest, boolean hot, int recent, long roll) {
        return FIRST_ID
                + (hot
                        ? newest / HOT_STRIDE * HOT_STRIDE
                        : newest - Dice.below(roll, Math.min(newest + 1, recent)));
    }
}
