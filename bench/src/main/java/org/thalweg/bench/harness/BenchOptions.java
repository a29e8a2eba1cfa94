package org.thalweg.bench.harness;

import static org.apache.flink.configuration.ConfigOptions.key;

import org.apache.flink.configuration.ConfigOption;

/** The benchmark's own settings. They travel with Flink's, so {@code --set} reaches them too. */
public final class BenchOptions {
    /** Events for a job, keys for a workload without one, milliseconds for a single call. */
    public static final ConfigOption<Long> SIZE = key("bench.size").longType().defaultValue(0L);

    public static final ConfigOption<Long> SEED = key("bench.seed").longType().defaultValue(1L);

    /** The pace of event time. A slower one lets a small job span many windows. */
    public static final ConfigOption<Integer> EVENTS_PER_MILLISECOND =
            key("bench.events-per-millisecond").intType().defaultValue(100);

    /** Letters added to each bid. */
    public static final ConfigOption<Integer> BID_PADDING =
            key("bench.bid-padding").intType().defaultValue(0);

    /** Fails the source once, at the first checkpoint to complete after half of the events. */
    public static final ConfigOption<Boolean> FAIL_MIDWAY =
            key("bench.fail-midway").booleanType().defaultValue(false);

    public static final ConfigOption<Boolean> SHOW_PROGRESS =
            key("bench.show-progress").booleanType().defaultValue(false);

    /** Prints a SQL job's plan. */
    public static final ConfigOption<Boolean> EXPLAIN =
            key("bench.explain").booleanType().defaultValue(false);

    public static final ConfigOption<String> HEAP =
            key("bench.heap").stringType().defaultValue("2g");

    public static final ConfigOption<String> JVM_OPTIONS =
            key("bench.jvm-options").stringType().defaultValue("");

    /** A command, such as a profiler's, that starts the measured JVM. */
    public static final ConfigOption<String> WRAPPER =
            key("bench.wrapper").stringType().defaultValue("");

    private BenchOptions() {}
}
