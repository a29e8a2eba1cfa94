package org.thalweg.bench.stream;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.stream.RunningTotals.Totals;

/** The jobs on the DataStream API. */
public final class StreamJobs {
    private static final Duration WINDOW = Duration.ofSeconds(10);
    private static final Duration SLIDE = Duration.ofSeconds(2);
    private static final TypeInformation<Totals> POJO = Types.POJO(Totals.class);

    public static final List<Workload> ALL =
            Stream.concat(
                            Stream.of(
                                    Bid.job("window-list", 5_000_000, StreamJobs::medians),
                                    Bid.job("window-aggregate", 700_000, StreamJobs::sums),
                                    Bid.job("ttl-timers", 2_000_000, StreamJobs::quietAuctions),
                                    Bid.job("100-states", 2_000_000, StreamJobs::manyStates),
                                    Bid.job("string-keys", 4_000_000, StreamJobs::stringKeys),
                                    totals("pojo-values", POJO),
                                    totals("kryo-values", Types.GENERIC(Totals.class))),
                            StateV2Jobs.ALL.stream())
                    .toList();

    private StreamJobs() {}

    private static DataStream<Long> medians(DataStream<Bid> bids) {
        return byAuction(bids)
                .window(TumblingEventTimeWindows.of(WINDOW))
                .process(new WindowFunctions.MedianPrice());
    }

    private static DataStream<Long> sums(DataStream<Bid> bids) {
        return byAuction(bids)
                .window(SlidingEventTimeWindows.of(WINDOW, SLIDE))
                .aggregate(new WindowFunctions.SumOfPrices());
    }

    private static DataStream<Long> quietAuctions(DataStream<Bid> bids) {
        return byAuction(bids).process(new QuietAuctions());
    }

    private static DataStream<Long> manyStates(DataStream<Bid> bids) {
        return byAuction(bids).flatMap(new RunningTotals(POJO, 100));
    }

    private static DataStream<Long> stringKeys(DataStream<Bid> bids) {
        return bids.keyBy(bid -> "auctions/" + bid.auction + "/bidders/" + bid.bidder, Types.STRING)
                .flatMap(new RunningTotals(POJO, 1));
    }

    private static Workload totals(String name, TypeInformation<Totals> type) {
        return Bid.job(
                name, 5_000_000, bids -> byAuction(bids).flatMap(new RunningTotals(type, 1)));
    }

    private static KeyedStream<Bid, Long> byAuction(DataStream<Bid> bids) {
        return bids.keyBy(bid -> bid.auction, Types.LONG);
    }
}
