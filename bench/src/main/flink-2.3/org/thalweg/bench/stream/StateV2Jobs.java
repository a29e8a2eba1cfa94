package org.thalweg.bench.stream;

import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.util.Collector;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Workload;

/** The jobs on Flink 2's asynchronous state API. */
final class StateV2Jobs {
    static final List<Workload> ALL =
            List.of(
                    Bid.job(
                            "state-v2",
                            2_000_000,
                            bids ->
                                    bids.keyBy(bid -> bid.auction, Types.LONG)
                                            .enableAsyncState()
                                            .flatMap(new CountBidders())));

    private StateV2Jobs() {}

    /** Emits an auction's count of distinct bidders whenever it grows. */
    @SuppressWarnings("NullAway.Init")
    private static final class CountBidders extends RichFlatMapFunction<Bid, Long> {
        private static final long serialVersionUID = 1L;

        private transient MapState<Long, Long> lastPrices;
        private transient ValueState<Long> bidders;

        @Override
        public void open(OpenContext context) {
            lastPrices =
                    getRuntimeContext()
                            .getMapState(
                                    new MapStateDescriptor<>("prices", Types.LONG, Types.LONG));
            bidders =
                    getRuntimeContext().getState(new ValueStateDescriptor<>("bidders", Types.LONG));
        }

        @Override
        public void flatMap(Bid bid, Collector<Long> out) {
            lastPrices
                    .asyncContains(bid.bidder)
                    .thenAccept(
                            known -> {
                                lastPrices.asyncPut(bid.bidder, bid.price);
                                if (!known) {
                                    countNewBidder(bid, out);
                                }
                            });
        }

        private void countNewBidder(Bid bid, Collector<Long> out) {
            bidders.asyncValue()
                    .thenAccept(
                            before -> {
                                long count = before == null ? 1 : before + 1;
                                bidders.asyncUpdate(count);
                                out.collect(Dice.roll(bid.auction, count));
                            });
        }
    }
}
