package org.thalweg.bench.ops;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;

final class MapCalls extends RowSubject {
    private final MapState<Long, Object> state;
    private final Map<Long, Object> wholeMap = new HashMap<>();

    MapCalls(Inputs inputs) throws Exception {
        super(inputs, inputs.shape.cells());
        state =
                inputs.state(
                        new MapStateDescriptor<>(
                                "map", LongSerializer.INSTANCE, inputs.serializer()));
        for (long cell = 0; cell < inputs.shape.cells(); cell++) {
            wholeMap.put(cell, inputs.value());
        }
    }

    @Override
    void fillRow() throws Exception {
        state.putAll(wholeMap);
    }

    @Override
    Call onCurrentRow(String method) {
        return switch (method) {
            case "put" -> Subject.blind(() -> state.put(cell(), inputs.value()));
            case "putAll" -> Subject.blind(this::fillRow);
            case "get" -> () -> Inputs.fingerprint(state.get(cell()));
            case "contains" -> () -> state.contains(cell()) ? 2 : 1;
            case "isEmpty" -> () -> state.isEmpty() ? 2 : 1;
            case "scan" -> this::sumOfEntries;
            case "keys" -> () -> sum(state.keys(), /* ordered= */ false);
            case "values" -> () -> sum(state.values(), /* ordered= */ false);
            case "remove" -> Subject.blind(this::putAndRemove);
            case "clear" -> Subject.blind(this::fillAndClear);
            default -> throw Subject.unknown(method);
        };
    }

    private long cell() {
        return inputs.below(inputs.shape.cells());
    }

    private long sumOfEntries() throws Exception {
        long sum = 0;
        for (Map.Entry<Long, Object> entry : state.entries()) {
            sum += (entry.getKey() + 1) * Inputs.fingerprint(entry.getValue());
        }
        return sum;
    }

    private void putAndRemove() throws Exception {
        long cell = cell();
        state.put(cell, inputs.value());
        state.remove(cell);
    }

    private void fillAndClear() throws Exception {
        fillRow();
        state.clear();
    }

    @Override
    public String reader() {
        return "scan";
    }
}
