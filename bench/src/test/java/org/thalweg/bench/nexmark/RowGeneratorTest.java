package org.thalweg.bench.nexmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.zip.DeflaterOutputStream;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;
import org.thalweg.bench.job.Schedule;

class RowGeneratorTest {
    private static final int EVENTS = 200_000;
    private static final List<Column> ALL = List.of(Column.values());

    private final AuctionSite site = site(7);
    private final RowGenerator rows = new RowGenerator(site, ALL);

    private static AuctionSite site(long seed) {
        return new AuctionSite(seed, new Schedule(EVENTS, 100, false, false), 0);
    }

    @Test
    void anEventDependsOnlyOnTheSeedAndItsNumber() {
        List<Column> few = List.of(Column.BID_EXTRA, Column.PRICE);
        RowData narrow = new RowGenerator(site, few).apply(12_345);
        RowData otherSeed = new RowGenerator(site(8), few).apply(12_345);
        events(Kind.AUCTION).forEach(rows::apply);

        assertThat(narrow.getLong(1)).isEqualTo(number(12_345, Column.PRICE));
        assertThat(narrow.getString(0).toBytes()).isEqualTo(text(12_345, Column.BID_EXTRA));
        assertThat(narrow).isNotEqualTo(otherSeed);
    }

    @Test
    void eventsComeInNexmarksProportionsAndSizes() {
        assertThat(events(Kind.PERSON).count()).isEqualTo(EVENTS / 50);
        assertThat(events(Kind.AUCTION).count()).isEqualTo(EVENTS / 50 * 3);
        assertThat(meanBytes(Kind.PERSON)).isCloseTo(200, within(10.0));
        assertThat(meanBytes(Kind.AUCTION)).isCloseTo(500, within(10.0));
        assertThat(meanBytes(Kind.BID)).isCloseTo(100, within(10.0));
        assertThat(millis(100_000, Column.TS) - millis(0, Column.TS)).isEqualTo(1000);
    }

    @Test
    void idsStartAt1000AndHaveNoGaps() {
        assertThat(events(Kind.PERSON).map(event -> number(event, Column.PERSON_ID)).toArray())
                .isEqualTo(LongStream.range(1000, 1000 + EVENTS / 50).toArray());
        assertThat(events(Kind.AUCTION).map(event -> number(event, Column.AUCTION_ID)).toArray())
                .isEqualTo(LongStream.range(1000, 1000 + EVENTS / 50 * 3).toArray());
    }

    @Test
    void bidsFavourTheHotAuctionAndPersonAndFewChannels() {
        LongPredicate recent =
                bid -> {
                    long age = site.auctionId(bid) - number(bid, Column.AUCTION);
                    return age >= 0 && age < 100;
                };
        assertThat(shareOfBids(recent)).isEqualTo(1);
        assertThat(shareOfBids(b -> number(b, Column.AUCTION) == site.auctionId(b) / 100 * 100))
                .isCloseTo(0.505, within(0.01));
        assertThat(shareOfBids(b -> number(b, Column.BIDDER) == site.personId(b) / 100 * 100))
                .isCloseTo(0.75, within(0.01));
        assertThat(shareOfBids(bid -> site.channel(bid) < 4)).isCloseTo(0.5, within(0.01));
        assertThat(shareOfBids(bid -> number(bid, Column.PRICE) < 10_000))
                .isCloseTo(1 / 3.0, within(0.01));
    }

    @Test
    void auctionsHaveFiveCategoriesAndLastUpToTwoHundredAuctions() {
        assertThat(events(Kind.AUCTION).map(event -> number(event, Column.CATEGORY)).distinct())
                .containsExactlyInAnyOrder(10L, 11L, 12L, 13L, 14L);
        var lives =
                events(Kind.AUCTION)
                        .map(event -> millis(event, Column.EXPIRES) - millis(event, Column.TS))
                        .summaryStatistics();
        assertThat(List.of(lives.getMin(), lives.getMax())).containsExactly(1L, 33L);
    }

    @Test
    void textCompressesNoBetterThanRandomLetters() throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        long letters = 0;
        try (DeflaterOutputStream deflater = new DeflaterOutputStream(compressed)) {
            for (long bid : events(Kind.BID).limit(10_000).toArray()) {
                for (Column column : List.of(Column.URL, Column.BID_EXTRA)) {
                    deflater.write(text(bid, column));
                    letters += text(bid, column).length;
                }
            }
        }
        assertThat(8.0 * compressed.size() / letters).isGreaterThan(Math.log(26) / Math.log(2));
    }

    private LongStream events(Kind kind) {
        return LongStream.range(0, EVENTS).filter(event -> number(event, Column.KIND) == kind.code);
    }

    private double shareOfBids(LongPredicate test) {
        return (double) events(Kind.BID).filter(test).count() / events(Kind.BID).count();
    }

    private double meanBytes(Kind kind) {
        List<Column> counted =
                ALL.stream()
                        .filter(column -> column.kind == kind || column == Column.TS)
                        .filter(column -> column != Column.CHANNEL && column != Column.URL)
                        .toList();
        return events(kind)
                .limit(2000)
                .map(event -> counted.stream().mapToLong(column -> bytes(event, column)).sum())
                .average()
                .orElseThrow();
    }

    private int bytes(long event, Column column) {
        return column.sqlType.equals("STRING") ? text(event, column).length : Long.BYTES;
    }

    private long number(long event, Column column) {
        return rows.apply(event).getLong(ALL.indexOf(column));
    }

    private long millis(long event, Column column) {
        return rows.apply(event).getTimestamp(ALL.indexOf(column), 3).getMillisecond();
    }

    private byte[] text(long event, Column column) {
        return rows.apply(event).getString(ALL.indexOf(column)).toBytes();
    }
}
