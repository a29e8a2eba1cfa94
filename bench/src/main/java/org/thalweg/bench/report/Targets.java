package org.thalweg.bench.report;

import static org.thalweg.bench.harness.Backend.FORST;
import static org.thalweg.bench.harness.Backend.FORST_ASYNC;
import static org.thalweg.bench.harness.Backend.ROCKSDB;
import static org.thalweg.bench.harness.Backend.ROCKSDB_INGEST;
import static org.thalweg.bench.harness.Backend.ROCKSDB_TUNED;
import static org.thalweg.bench.harness.Backend.THALWEG;
import static org.thalweg.bench.harness.Backend.THALWEG_BURST;
import static org.thalweg.bench.harness.Backend.THALWEG_EAGER;
import static org.thalweg.bench.harness.Backend.THALWEG_LAZY;
import static org.thalweg.bench.harness.Backend.THALWEG_NO_JOIN_CACHE;
import static org.thalweg.bench.harness.Backend.THALWEG_NO_MAP_FILTERS;
import static org.thalweg.bench.harness.Backend.THALWEG_NO_POINT_FILTERS;
import static org.thalweg.bench.harness.Backend.THALWEG_NO_SEPARATION;
import static org.thalweg.bench.harness.Backend.THALWEG_NO_TUNER;
import static org.thalweg.bench.harness.Backend.THALWEG_NO_VALUE_CACHE;
import static org.thalweg.bench.harness.Figure.CPU_SECONDS;
import static org.thalweg.bench.harness.Figure.FIRST_RECORD_SECONDS;
import static org.thalweg.bench.harness.Figure.FULL_SPEED_SECONDS;
import static org.thalweg.bench.harness.Figure.LATENCY_P999_MICROS;
import static org.thalweg.bench.harness.Figure.NANOS_PER_CALL;
import static org.thalweg.bench.harness.Figure.SYNC_P99_MILLIS;
import static org.thalweg.bench.harness.Figure.UPLOADED_BYTES;
import static org.thalweg.bench.harness.Figure.WALL_SECONDS;
import static org.thalweg.bench.harness.Figure.WRITTEN_BYTES;
import static org.thalweg.bench.nexmark.Queries.Q20;
import static org.thalweg.bench.nexmark.Queries.Q4;
import static org.thalweg.bench.nexmark.Queries.Q9;

import java.util.List;
import java.util.stream.Stream;
import org.thalweg.bench.direct.Churn;
import org.thalweg.bench.direct.PastMemory;
import org.thalweg.bench.direct.PastMemory.Access;
import org.thalweg.bench.direct.Phases;
import org.thalweg.bench.direct.Rescale;
import org.thalweg.bench.direct.Savepoints;
import org.thalweg.bench.direct.Surge;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.nexmark.Queries;
import org.thalweg.bench.ops.SingleCalls;
import org.thalweg.bench.stream.Latency;
import org.thalweg.bench.stream.StreamJobs;

/** Every target with its floor and goal. They also decide what each part of the suite measures. */
public final class Targets {
    private static final Backend[] DISK_PEERS = {ROCKSDB, ROCKSDB_TUNED, FORST, FORST_ASYNC};
    private static final Backend[] RESTORE_MODES = {ROCKSDB_TUNED, ROCKSDB_INGEST};

    private static final List<Workload> OTHER_JOBS = join(Queries.OTHER, StreamJobs.ALL);
    private static final List<Workload> IN_PARALLEL =
            Stream.of(Q4, Q20).map(q -> q.variant("p2").with(Setup.PARALLELISM, "2")).toList();
    private static final List<Workload> UNDER_64_MB =
            Stream.of(Q4, Q9, Q20).map(Targets::under64Mb).toList();
    private static final List<Workload> UPLOADS = List.of(Q9, Q20, Churn.WORKLOAD);
    private static final List<Workload> WHOLE_AND_TENTH =
            List.of(Q20, Q20.variant("tenth", Q20.size() / 10));
    private static final List<Workload> SMALL_RESCALES =
            Rescale.LOCAL.stream().map(r -> r.variant("tenth", r.size() / 10)).toList();
    private static final List<Workload> SAVEPOINTS = List.of(Savepoints.WRITE, Savepoints.RESTORE);
    private static final List<Workload> SPARSE_JOIN = List.of(Queries.SPARSE_JOIN);
    private static final List<Workload> SURGE = List.of(Surge.WORKLOAD);

    /** The one part that needs a server, and so is left out of "all". */
    public static final String ON_S3 = "H-s3";

    public static final Target HEADLINE = cpu("A", Queries.HEADLINE, ROCKSDB).onAverage(3.0, 3.9);

    public static final List<Target> ALL =
            List.of(
                    HEADLINE,
                    cpu("B", Queries.HEADLINE, ROCKSDB_TUNED).onAverage(2.4, 3.0),
                    cpu("B-jobs", OTHER_JOBS, ROCKSDB_TUNED).onAverage(2.4, 3.0),
                    cpu("C", join(Queries.HEADLINE, Queries.FURTHER, IN_PARALLEL), DISK_PEERS)
                            .onEach(0.95),
                    cpu("C-jobs", OTHER_JOBS, DISK_PEERS).onEach(0.95),
                    Target.of("C-calls", SingleCalls.ALL, NANOS_PER_CALL, DISK_PEERS).onEach(0.95),
                    Target.of("D", SingleCalls.HEADLINE, NANOS_PER_CALL, ROCKSDB_TUNED)
                            .onAverage(7, 9),
                    cpu("E", PastMemory.MAIN, ROCKSDB_TUNED).onAverage(2.5, 4),
                    cpu("E-10x", List.of(PastMemory.TEN_TIMES_THE_KEYS), ROCKSDB_TUNED),
                    cpu("E-uncached", List.of(PastMemory.UNCACHED), ROCKSDB_TUNED),
                    Target.of("F", UPLOADS, UPLOADED_BYTES, ROCKSDB_TUNED).onEach(2, 4),
                    Target.of("F", UPLOADS, WRITTEN_BYTES, ROCKSDB_TUNED).onEach(2, 4),
                    Target.of("G", WHOLE_AND_TENTH, SYNC_P99_MILLIS, ROCKSDB).onEach(5, 20),
                    restore("H", Rescale.LOCAL, THALWEG_EAGER).onEach(2),
                    restore("H", Rescale.LOCAL, THALWEG_LAZY).onEach(10, 50),
                    catchUp("H", Rescale.LOCAL, THALWEG_EAGER, RESTORE_MODES),
                    catchUp("H", Rescale.LOCAL, THALWEG_LAZY, RESTORE_MODES),
                    catchUp("H", Rescale.LOCAL, THALWEG_LAZY, THALWEG_EAGER),
                    restore(ON_S3, Rescale.ON_S3, THALWEG_EAGER),
                    restore(ON_S3, Rescale.ON_S3, THALWEG_LAZY),
                    catchUp(ON_S3, Rescale.ON_S3, THALWEG_EAGER, RESTORE_MODES),
                    catchUp(ON_S3, Rescale.ON_S3, THALWEG_LAZY, RESTORE_MODES),
                    catchUp(ON_S3, Rescale.ON_S3, THALWEG_LAZY, THALWEG_EAGER),
                    restore("H-small", SMALL_RESCALES, THALWEG_LAZY).onEach(5),
                    Target.of("I", SAVEPOINTS, WALL_SECONDS, ROCKSDB).onEach(1.5, 3),
                    Target.of(
                                    "J",
                                    List.of(Latency.AT_HALF_RATE),
                                    LATENCY_P999_MICROS,
                                    ROCKSDB_TUNED)
                            .onEach(1, 4),
                    cpu("K", SPARSE_JOIN, THALWEG_NO_SEPARATION).onEach(1.5, 2),
                    Target.of("K", SPARSE_JOIN, WRITTEN_BYTES, THALWEG_NO_SEPARATION).onEach(2),
                    cpu("64mb", UNDER_64_MB, ROCKSDB_TUNED).onEach(2),
                    feature(Access.ABSENT_KEY.workload(), THALWEG_NO_POINT_FILTERS),
                    feature(Access.ABSENT_MAP.workload(), THALWEG_NO_MAP_FILTERS),
                    Target.of(
                            "features",
                            List.of(SingleCalls.named("value.update")),
                            NANOS_PER_CALL,
                            ROCKSDB_TUNED),
                    feature(Access.SKEWED_READ.workload(), THALWEG_NO_VALUE_CACHE),
                    feature(under64Mb(Q20), THALWEG_NO_JOIN_CACHE),
                    feature(Access.JOIN_COUNT.workload(), ROCKSDB_TUNED),
                    cpu("tuner", List.of(Phases.WORKLOAD), THALWEG_NO_TUNER).onEach(1.15),
                    cpu("tuner-nexmark", Queries.HEADLINE, THALWEG_NO_TUNER),
                    cpu("burst", SURGE, THALWEG).by(THALWEG_BURST),
                    Target.of("burst", SURGE, WRITTEN_BYTES, THALWEG).by(THALWEG_BURST));

    private Targets() {}

    /** The workloads of all targets, and q0, which has no state and shows the fixed cost. */
    public static List<Workload> workloads() {
        return Stream.concat(
                        Stream.of(Queries.Q0),
                        ALL.stream().flatMap(target -> target.workloads().stream()))
                .toList();
    }

    private static Target cpu(String part, List<Workload> workloads, Backend... peers) {
        return Target.of(part, workloads, CPU_SECONDS, peers);
    }

    private static Target restore(String part, List<Workload> workloads, Backend mode) {
        return Target.of(part, workloads, FIRST_RECORD_SECONDS, RESTORE_MODES).by(mode);
    }

    private static Target catchUp(
            String part, List<Workload> workloads, Backend mode, Backend... peers) {
        return Target.of(part, workloads, FULL_SPEED_SECONDS, peers).by(mode);
    }

    private static Target feature(Workload workload, Backend without) {
        return cpu("features", List.of(workload), without);
    }

    private static Workload under64Mb(Workload query) {
        return query.variant("64mb").with(Setup.BUDGET, "64m");
    }

    @SafeVarargs
    private static List<Workload> join(List<Workload>... lists) {
        return Stream.of(lists).flatMap(List::stream).toList();
    }
}
