package org.thalweg.bench.ops;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.thalweg.bench.direct.Subtask;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Trial;

/** Times one call under JMH. The JVM is already a fresh one, so JMH forks no other. */
record CallTrial(String type, String method, Shape shape) implements Trial {
    private static final int WARM_UP_ITERATIONS = 4;
    private static final int ITERATIONS = 5;
    private static final int CELLS_CHECKED = 100_000;

    @Override
    public Outcome run(Setup setup) throws Exception {
        try (Subtask subtask = new Subtask(setup)) {
            Subject subject = subject(new Inputs(subtask, shape, setup.seed()));
            subject.reset();
            Subject.Call call = subject.call(method);
            long digest = Dice.roll(check(call), check(subject.call(subject.reader())));

            CallBenchmark.call = call;
            CallBenchmark.beforeIteration = grows() ? Subject.blind(subject::reset) : () -> 0;
            double nanos = nanosPerCall(setup.size());
            return new Outcome("%016x".formatted(digest), Map.of(Figure.NANOS_PER_CALL, nanos));
        }
    }

    private Subject subject(Inputs inputs) throws Exception {
        return switch (type) {
            case "value" -> new ValueCalls(inputs);
            case "map" -> new MapCalls(inputs);
            case "list" -> new ListCalls(inputs);
            case "reducing" -> FoldingCalls.reducing(inputs);
            case "aggregating" -> FoldingCalls.aggregating(inputs);
            case "timer" -> new TimerCalls(inputs);
            default -> throw new IllegalArgumentException("Unknown type of state '" + type + "'");
        };
    }

    private boolean grows() {
        return method.startsWith("add") && (type.equals("list") || type.equals("timer"));
    }

    /** JMH's count of calls varies, so the digest comes from a fixed count before it. */
    private long check(Subject.Call call) throws Exception {
        int calls = method.equals("getKeys") ? 1 : Math.max(1, CELLS_CHECKED / shape.cells());
        long digest = 0;
        for (int i = 0; i < calls; i++) {
            digest = Dice.roll(digest, call.run());
        }
        return digest;
    }

    private static double nanosPerCall(long totalMillis) throws RunnerException {
        System.setProperty("jmh.ignoreLock", "true");
        TimeValue each =
                TimeValue.milliseconds(
                        Math.max(1, totalMillis / (WARM_UP_ITERATIONS + ITERATIONS)));
        return new Runner(
                        new OptionsBuilder()
                                .include(CallBenchmark.class.getName())
                                .forks(0)
                                .mode(Mode.AverageTime)
                                .timeUnit(TimeUnit.NANOSECONDS)
                                .warmupIterations(WARM_UP_ITERATIONS)
                                .warmupTime(each)
                                .measurementIterations(ITERATIONS)
                                .measurementTime(each)
                                .shouldFailOnError(true)
                                .verbosity(VerboseMode.SILENT)
                                .build())
                .runSingle()
                .getPrimaryResult()
                .getStatistics()
                .getPercentile(50);
    }
}
