package org.thalweg.bench.nexmark;

import java.util.List;
import java.util.stream.Stream;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.job.JobTrial;

/** The SQL jobs. Each is the resource of its name. */
public final class Queries {
    private static final long HEADLINE_EVENTS = 6_000_000;

    public static final Workload Q0 = query("q0", HEADLINE_EVENTS);
    public static final Workload Q4 = query("q4", HEADLINE_EVENTS);
    public static final Workload Q9 = query("q9", HEADLINE_EVENTS);
    public static final Workload Q11 = query("q11", HEADLINE_EVENTS);
    public static final Workload Q20 = query("q20", HEADLINE_EVENTS);

    /** The eight queries with published figures. */
    public static final List<Workload> HEADLINE =
            List.of(
                    Q4,
                    query("q5", HEADLINE_EVENTS),
                    query("q8", HEADLINE_EVENTS),
                    Q9,
                    Q11,
                    query("q18", HEADLINE_EVENTS),
                    query("q19", HEADLINE_EVENTS),
                    Q20);

    public static final List<Workload> FURTHER =
            List.of(
                    query("q3", 20_000_000),
                    query("q7", 1_500_000),
                    query("q15", 6_000_000),
                    query("q16", 2_000_000),
                    query("q17", 10_000_000));

    public static final List<Workload> NEXMARK =
            Stream.of(List.of(Q0), HEADLINE, FURTHER).flatMap(List::stream).toList();

    public static final List<Workload> OTHER =
            List.of(
                    query("outer-join", 1_500_000),
                    query("interval-join", 500_000),
                    query("temporal-join", 1_500_000),
                    query("over-window", 1_000_000),
                    query("pattern", 20_000));

    public static final Workload SPARSE_JOIN =
            query("sparse-join", 1_500_000)
                    .with(BenchOptions.BID_PADDING.key(), "1000")
                    .with(Setup.BUDGET, "64m");

    private Queries() {}

    private static Workload query(String name, long events) {
        return new Workload(
                name,
                Workload.Kind.SQL,
                events,
                (setup, series) -> JobTrial.plan(setup, env -> SqlJob.define(env, name)));
    }
}
