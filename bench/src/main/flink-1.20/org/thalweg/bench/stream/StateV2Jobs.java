package org.thalweg.bench.stream;

import java.util.List;
import org.thalweg.bench.harness.Workload;

/** Flink 1.20 has no State V2 API for jobs. */
final class StateV2Jobs {
    static final List<Workload> ALL = List.of();

    private StateV2Jobs() {}
}
