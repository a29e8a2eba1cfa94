package org.thalweg.bench.stream;

import java.util.stream.StreamSupport;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.thalweg.bench.harness.Dice;

/** One window function for each kind of window state. */
final class WindowFunctions {
    private WindowFunctions() {}

    /** Needs all of a window's bids, so the window keeps a list. */
    static final class MedianPrice extends ProcessWindowFunction<Bid, Long, Long, TimeWindow> {
        private static final long serialVersionUID = 1L;

        @Override
        public void process(Long auction, Context at, Iterable<Bid> bids, Collector<Long> out) {
            long[] prices =
                    StreamSupport.stream(bids.spliterator(), false)
                            .mapToLong(bid -> bid.price)
                            .sorted()
                            .toArray();
            long median = prices[prices.length / 2];
            out.collect(Dice.roll(Dice.roll(auction, prices.length), median));
        }
    }

    static final class SumOfPrices implements AggregateFunction<Bid, Long, Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public Long createAccumulator() {
            return 0L;
        }

        @Override
        public Long add(Bid bid, Long sum) {
            return sum + bid.price;
        }

        @Override
        public Long getResult(Long sum) {
            return Dice.roll(0, sum);
        }

        @Override
        public Long merge(Long left, Long right) {
            return left + right;
        }
    }
}
