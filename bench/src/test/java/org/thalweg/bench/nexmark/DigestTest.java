package org.thalweg.bench.nexmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.bench.SmallJob;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Workload;

class DigestTest {
    private final AuctionSite site =
            AuctionSite.of(new Configuration().set(BenchOptions.EVENTS_PER_MILLISECOND, 1));

    @Test
    @Timeout(300)
    void standsForTheFinalTableThroughUpdatesAndAFailure(@TempDir Path folder) throws Exception {
        Workload lastBids =
                Queries.HEADLINE.stream().filter(q -> q.name().equals("q18")).findAny().get();

        Outcome outcome = SmallJob.run(lastBids, Backend.HEAP, SmallJob.DISTURBED, folder);

        assertThat(outcome.get(Figure.RESTORES)).isEqualTo(1);
        assertThat(outcome.digest()).isEqualTo(digestOfLastBids());
    }

    @Test
    @Timeout(300)
    void countsOneWinningBidPerAuction(@TempDir Path folder) throws Exception {
        Map<Long, Long> expiries = new HashMap<>();
        Set<Long> won = new HashSet<>();
        for (long event = 0; event < SmallJob.EVENTS; event++) {
            if (site.kind(event) == Kind.AUCTION) {
                expiries.put(site.auctionId(event), site.expiryMillis(event));
            } else if (site.kind(event) == Kind.BID
                    && site.schedule().millisOf(event) <= expiries.get(site.auctionOfBid(event))) {
                won.add(site.auctionOfBid(event));
            }
        }

        Outcome outcome = SmallJob.run(Queries.Q9, Backend.HEAP, Map.of(), folder);

        assertThat(outcome.digest()).startsWith(won.size() + "/");
    }

    private String digestOfLastBids() {
        List<Column> columns =
                List.of(
                        Column.AUCTION,
                        Column.BIDDER,
                        Column.PRICE,
                        Column.CHANNEL,
                        Column.URL,
                        Column.TS,
                        Column.BID_EXTRA);
        RowGenerator rows = new RowGenerator(site, columns);
        Map<List<Long>, RowData> table = new HashMap<>();
        for (long event = 0; event < SmallJob.EVENTS; event++) {
            if (site.kind(event) == Kind.BID) {
                RowData bid = ((BinaryRowData) rows.apply(event)).copy();
                table.put(List.of(bid.getLong(0), bid.getLong(1)), bid);
            }
        }
        DigestTableSink sink = new DigestTableSink(columns.stream().map(DigestTest::type).toList());
        return "%d/%016x"
                .formatted(table.size(), table.values().stream().mapToLong(sink::hash).sum());
    }

    private static LogicalTypeRoot type(Column column) {
        return switch (column.sqlType) {
            case "BIGINT" -> LogicalTypeRoot.BIGINT;
            case "STRING" -> LogicalTypeRoot.VARCHAR;
            default -> LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE;
        };
    }
}
