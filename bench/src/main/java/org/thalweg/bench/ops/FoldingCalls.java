package org.thalweg.bench.ops;

import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;

/** Reducing and aggregating state, which fold what is added into one value. */
final class FoldingCalls extends RowSubject {
    private final AppendingState<Object, Object> state;

    private FoldingCalls(Inputs inputs, AppendingState<Object, Object> state) {
        super(inputs, 1);
        this.state = state;
    }

    static FoldingCalls reducing(Inputs inputs) throws Exception {
        ReducingStateDescriptor<Object> larger =
                new ReducingStateDescriptor<>(
                        "reducing",
                        (a, b) -> Inputs.fingerprint(a) > Inputs.fingerprint(b) ? a : b,
                        inputs.serializer());
        return new FoldingCalls(inputs, inputs.state(larger));
    }

    static FoldingCalls aggregating(Inputs inputs) throws Exception {
        AggregatingStateDescriptor<Object, Long, Object> sum =
                new AggregatingStateDescriptor<>("aggregating", new Sum(), LongSerializer.INSTANCE);
        return new FoldingCalls(inputs, inputs.state(sum));
    }

    @Override
    void fillRow() throws Exception {
        state.add(inputs.value());
    }

    @Override
    Call onCurrentRow(String method) {
        return switch (method) {
            case "add" -> Subject.blind(this::fillRow);
            case "get" -> () -> Inputs.fingerprint(state.get());
            case "clear" -> Subject.blind(this::addAndClear);
            default -> throw Subject.unknown(method);
        };
    }

    private void addAndClear() throws Exception {
        fillRow();
        state.clear();
    }

    @Override
    public String reader() {
        return "get";
    }

    private static final class Sum implements AggregateFunction<Object, Long, Object> {
        private static final long serialVersionUID = 1L;

        @Override
        public Long createAccumulator() {
            return 0L;
        }

        @Override
        public Long add(Object value, Long sum) {
            return sum + Inputs.fingerprint(value);
        }

        @Override
        public Object getResult(Long sum) {
            return sum;
        }

        @Override
        public Long merge(Long left, Long right) {
            return left + right;
        }
    }
}
