package org.thalweg.bench.report;

import java.util.List;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Workload;

/**
 * A gain to be shown: the best peer's cost divided by the subject's.
 *
 * @param part names the group of targets that are run together
 * @param mean whether floor and goal apply to the geometric mean, or else to each workload
 * @param floor the least gain that is acceptable
 * @param goal the gain aimed at, or NaN
 */
public record Target(
        String part,
        List<Workload> workloads,
        Figure figure,
        Backend subject,
        List<Backend> peers,
        boolean mean,
        double floor,
        double goal) {

    /** A target of Thalweg being no worse on each workload. */
    public static Target of(
            String part, List<Workload> workloads, Figure figure, Backend... peers) {
        return new Target(
                part, workloads, figure, Backend.THALWEG, List.of(peers), false, 1, Double.NaN);
    }

    public Target by(Backend variant) {
        return new Target(part, workloads, figure, variant, peers, mean, floor, goal);
    }

    Target onAverage(double newFloor, double newGoal) {
        return new Target(part, workloads, figure, subject, peers, true, newFloor, newGoal);
    }

    Target onEach(double newFloor, double newGoal) {
        return new Target(part, workloads, figure, subject, peers, false, newFloor, newGoal);
    }

    Target onEach(double newFloor) {
        return onEach(newFloor, Double.NaN);
    }
}
