package org.thalweg.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.nexmark.Queries;
import org.thalweg.bench.ops.SingleCalls;
import org.thalweg.bench.report.Target;
import org.thalweg.bench.report.Targets;

/** Turns the names on the command line into the measurements to take and the ratios to print. */
final class Plan {
    private static final String EVERYTHING = "all";
    private static final List<String> DEFAULT_PARTS = List.of("A", "B", "D");
    private static final List<Backend> DEFAULT_BACKENDS =
            List.of(Backend.THALWEG, Backend.ROCKSDB, Backend.ROCKSDB_TUNED);

    record Step(Workload workload, Set<Backend> backends) {}

    private final List<Backend> chosen;
    private final List<Target> targets = new ArrayList<>();
    private final Map<String, Step> steps = new LinkedHashMap<>();

    /** With no backends chosen, each part runs those that its targets compare. */
    Plan(List<String> names, List<Backend> chosen) {
        this.chosen = chosen;
        for (String name : names.isEmpty() ? DEFAULT_PARTS : names) {
            List<Target> part = part(name);
            if (part.isEmpty()) {
                addWorkload(workload(name));
            }
            part.forEach(this::addTarget);
            if (name.equalsIgnoreCase(EVERYTHING)) {
                addStep(Queries.Q0, List.of(Backend.THALWEG));
            }
        }
    }

    List<Step> steps() {
        return List.copyOf(steps.values());
    }

    List<Target> targets() {
        return targets;
    }

    private static List<Target> part(String name) {
        boolean everything = name.equalsIgnoreCase(EVERYTHING);
        return Targets.ALL.stream()
                .filter(
                        t ->
                                everything
                                        ? !t.part().equals(Targets.ON_S3)
                                        : name.equalsIgnoreCase(t.part()))
                .toList();
    }

    private static Workload workload(String name) {
        if (name.contains(".")) {
            return SingleCalls.named(name);
        }
        return Targets.workloads().stream()
                .filter(workload -> workload.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(
                        () ->
                                new IllegalArgumentException(
                                        "Unknown part or workload '" + name + "'"));
    }

    private void addTarget(Target target) {
        targets.add(target);
        List<Backend> compared =
                Stream.concat(Stream.of(target.subject()), target.peers().stream()).toList();
        target.workloads().forEach(workload -> addStep(workload, compared));
    }

    /** Outside a part, the first backend is compared with each of the others. */
    private void addWorkload(Workload workload) {
        List<Backend> backends = chosen.isEmpty() ? DEFAULT_BACKENDS : chosen;
        addStep(workload, backends);
        Figure figure =
                workload.kind() == Workload.Kind.SINGLE_CALL
                        ? Figure.NANOS_PER_CALL
                        : Figure.CPU_SECONDS;
        for (Backend peer : backends.subList(1, backends.size())) {
            targets.add(Target.of("", List.of(workload), figure, peer).by(backends.get(0)));
        }
    }

    private void addStep(Workload workload, List<Backend> usual) {
        Step step =
                steps.computeIfAbsent(
                        workload.name(), name -> new Step(workload, new LinkedHashSet<>()));
        (chosen.isEmpty() ? usual : chosen)
                .stream().filter(backend -> backend.canRun(workload)).forEach(step.backends()::add);
    }
}
