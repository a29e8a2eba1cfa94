package org.thalweg.bench.ops;

import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.VoidNamespace;

final class ValueCalls extends RowSubject {
    private static final String NAME = "value";

    private final ValueState<Object> state;

    ValueCalls(Inputs inputs) throws Exception {
        super(inputs, 1);
        state = inputs.state(new ValueStateDescriptor<>(NAME, inputs.serializer()));
    }

    @Override
    void fillRow() throws Exception {
        state.update(inputs.value());
    }

    @Override
    Call onCurrentRow(String method) {
        return switch (method) {
            case "update" -> Subject.blind(this::fillRow);
            case "get" -> () -> Inputs.fingerprint(state.value());
            case "clear" -> Subject.blind(this::fillAndClear);
            case "getKeys" -> this::sumOfAllKeys;
            default -> throw Subject.unknown(method);
        };
    }

    private void fillAndClear() throws Exception {
        fillRow();
        state.clear();
    }

    private long sumOfAllKeys() {
        try (Stream<Long> keys = inputs.backend.getKeys(NAME, VoidNamespace.INSTANCE)) {
            return keys.mapToLong(key -> key).sum();
        }
    }

    @Override
    public String reader() {
        return "get";
    }
}
