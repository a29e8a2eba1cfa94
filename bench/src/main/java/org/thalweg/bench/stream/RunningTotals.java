package org.thalweg.bench.stream;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.util.Collector;
import org.thalweg.bench.harness.Dice;

/**
 * Keeps totals per key, in the one of its states that a bid's price picks. It emits by how much
 * each bid changes the totals' hash, so its output sums to the hashes of the final totals.
 */
@SuppressWarnings("NullAway.Init")
public class RunningTotals extends RichFlatMapFunction<Bid, Long> {
    private static final long serialVersionUID = 1L;

    /** Flink can treat this as a POJO, or hand it to Kryo. */
    public static final class Totals {
        public long bids;
        public long sum;
        public long highest;

        private long hash() {
            return bids == 0 ? 0 : Dice.roll(Dice.roll(bids, sum), highest);
        }
    }

    private final TypeInformation<Totals> type;
    private final int stateCount;
    private transient List<ValueState<Totals>> states;

    RunningTotals(TypeInformation<Totals> type, int stateCount) {
        this.type = type;
        this.stateCount = stateCount;
    }

    @Override
    public void open(OpenContext context) {
        states = new ArrayList<>();
        for (int i = 0; i < stateCount; i++) {
            states.add(
                    getRuntimeContext().getState(new ValueStateDescriptor<>("totals-" + i, type)));
        }
    }

    @Override
    public void flatMap(Bid bid, Collector<Long> out) throws IOException {
        ValueState<Totals> state = states.get((int) (bid.price % stateCount));
        Totals totals = state.value();
        if (totals == null) {
            totals = new Totals();
        }
        long before = totals.hash();
        totals.bids++;
        totals.sum += bid.price;
        totals.highest = Math.max(totals.highest, bid.price);
        state.update(totals);
        out.collect(totals.hash() - before);
    }
}
