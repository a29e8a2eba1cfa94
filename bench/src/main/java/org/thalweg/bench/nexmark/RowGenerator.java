package org.thalweg.bench.nexmark;

import java.util.List;
import java.util.function.LongFunction;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.thalweg.bench.harness.Dice;

/** Writes the chosen columns of an event into one binary row, which the next event overwrites. */
final class RowGenerator implements LongFunction<RowData> {
    private static final int LONGEST_TEXT = 512;
    private static final List<String> STATES = List.of("AZ", "CA", "ID", "OR", "WA", "WY");

    private final AuctionSite site;
    private final Column[] columns;
    private final BinaryRowData row;
    private final BinaryRowWriter writer;
    private final byte[] text;
    private final MemorySegment[] textSegments;

    RowGenerator(AuctionSite site, List<Column> columns) {
        this.site = site;
        this.columns = columns.toArray(Column[]::new);
        this.row = new BinaryRowData(columns.size());
        this.writer = new BinaryRowWriter(row);
        this.text = new byte[LONGEST_TEXT + site.bidPadding()];
        this.textSegments = new MemorySegment[] {MemorySegmentFactory.wrap(text)};
    }

    @Override
    public RowData apply(long event) {
        Kind kind = site.kind(event);
        writer.reset();
        for (int field = 0; field < columns.length; field++) {
            Column column = columns[field];
            if (column.kind == kind || column.kind == Kind.ANY) {
                write(field, column, event);
            } else {
                writer.setNullAt(field);
            }
        }
        writer.complete();
        return row;
    }

    /** A binary row holds a TIMESTAMP(3) as its milliseconds. */
    private void write(int field, Column column, long event) {
        switch (column) {
            case KIND -> writer.writeLong(field, site.kind(event).code);
            case SEQ -> writer.writeLong(field, event);
            case TS -> writer.writeLong(field, site.schedule().millisOf(event));
            case PERSON_ID -> writer.writeLong(field, site.personId(event));
            case AUCTION_ID -> writer.writeLong(field, site.auctionId(event));
            case INITIAL_BID, PRICE -> writer.writeLong(field, site.price(event, column));
            case RESERVE ->
                    writer.writeLong(
                            field,
                            site.price(event, Column.INITIAL_BID) + site.price(event, column));
            case EXPIRES -> writer.writeLong(field, site.expiryMillis(event));
            case SELLER, BIDDER -> writer.writeLong(field, site.person(event, column));
            case CATEGORY -> writer.writeLong(field, site.category(event));
            case AUCTION -> writer.writeLong(field, site.auctionOfBid(event));
            case STATE -> {
                int state = (int) Dice.below(site.roll(event, column), STATES.size());
                writer.writeString(field, StringData.fromString(STATES.get(state)));
            }
            case CHANNEL -> writeLetters(field, Dice.roll(0, site.channel(event)), 12);
            case NAME, CITY -> writeText(field, site.roll(event, column), 12);
            case EMAIL, CREDIT_CARD, ITEM -> writeText(field, site.roll(event, column), 20);
            case DESCRIPTION -> writeText(field, site.roll(event, column), 100);
            case URL -> writeText(field, site.roll(event, column), 56);
            // These bring a person to 200 bytes, an auction to 500 and a bid to 100.
            case PERSON_EXTRA -> writeText(field, site.roll(event, column), 118);
            case AUCTION_EXTRA -> writeText(field, site.roll(event, column), 324);
            case BID_EXTRA -> {
                long roll = site.roll(event, column);
                writeLetters(field, roll, lengthAbout(60, roll) + site.bidPadding());
            }
        }
    }

    private void writeText(int field, long roll, int meanLength) {
        writeLetters(field, roll, lengthAbout(meanLength, roll));
    }

    private void writeLetters(int field, long roll, int length) {
        Dice.letters(roll, text, length);
        writer.writeString(field, BinaryStringData.fromAddress(textSegments, 0, length));
    }

    /** Within a fifth of the mean. */
    private static int lengthAbout(int mean, long roll) {
        return mean - mean / 5 + (int) Dice.below(roll, mean / 5 * 2 + 1);
    }
}
