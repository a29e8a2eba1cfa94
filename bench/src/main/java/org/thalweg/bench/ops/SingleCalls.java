package org.thalweg.bench.ops;

import java.util.List;
import java.util.stream.Stream;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Workload;

/** Single calls on state in memory, named {@code type.method[:modifier]...}. */
public final class SingleCalls {
    private static final long MILLIS_UNDER_JMH = 3_600;

    private static final String HEADLINE_NAMES =
            "value.update value.get map.put map.get map.scan map.isEmpty list.add list.get";
    private static final String OTHER_STATE_METHODS =
            """
            value.clear map.putAll map.contains map.keys map.values map.remove map.clear
            list.addAll list.update list.clear reducing.add reducing.get reducing.clear
            aggregating.add aggregating.get aggregating.clear""";
    private static final String OTHER_SHAPES =
            """
            value.getKeys timer.add timer.readd timer.delete timer.fire
            value.update:200B value.get:200B map.put:200B map.get:200B map.scan:200B
            list.add:200B list.get:200B
            value.update:20KB value.get:20KB map.put:20KB map.get:20KB list.get:20KB
            map.scan:of1 list.get:of1 map.put:of100 map.get:of100 map.scan:of100 list.get:of100
            map.put:of100000 map.get:of100000 map.scan:of100000 map.isEmpty:of100000
            list.add:of100000 list.get:of100000
            value.update:skewed value.get:skewed map.get:skewed list.add:skewed
            value.get:absent map.get:absent map.scan:absent list.get:absent""";

    public static final List<Workload> HEADLINE =
            words(HEADLINE_NAMES).map(SingleCalls::named).toList();

    /** Every method with and without TTL, and then one departure at a time from the plain shape. */
    public static final List<Workload> ALL =
            Stream.concat(
                            words(HEADLINE_NAMES + " " + OTHER_STATE_METHODS)
                                    .flatMap(name -> Stream.of(name, name + ":ttl")),
                            words(OTHER_SHAPES))
                    .map(SingleCalls::named)
                    .toList();

    private SingleCalls() {}

    public static Workload named(String name) {
        List<String> parts = List.of(name.split("[.:]", -1));
        CallTrial trial =
                new CallTrial(parts.get(0), parts.get(1), Shape.of(parts.subList(2, parts.size())));
        return new Workload(
                        name, Workload.Kind.SINGLE_CALL, MILLIS_UNDER_JMH, (setup, series) -> trial)
                .with(BenchOptions.HEAP.key(), "1g");
    }

    private static Stream<String> words(String text) {
        return Stream.of(text.split("\\s+"));
    }
}
