package org.thalweg.bench.ops;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;

final class ListCalls extends RowSubject {
    private final ListState<Object> state;
    private final List<Object> wholeList;

    ListCalls(Inputs inputs) throws Exception {
        super(inputs, inputs.shape.cells());
        state = inputs.state(new ListStateDescriptor<>("list", inputs.serializer()));
        wholeList = Stream.generate(inputs::value).limit(inputs.shape.cells()).toList();
    }

    @Override
    void fillRow() throws Exception {
        state.update(wholeList);
    }

    @Override
    Call onCurrentRow(String method) {
        return switch (method) {
            case "add" -> Subject.blind(() -> state.add(inputs.value()));
            case "addAll" -> Subject.blind(() -> state.addAll(wholeList));
            case "update" -> Subject.blind(this::fillRow);
            case "get" ->
                    () ->
                            sum(
                                    Objects.requireNonNullElse(state.get(), List.of()),
                                    /* ordered= */ true);
            case "clear" -> Subject.blind(this::fillAndClear);
            default -> throw Subject.unknown(method);
        };
    }

    private void fillAndClear() throws Exception {
        fillRow();
        state.clear();
    }

    @Override
    public String reader() {
        return "get";
    }
}
