package org.thalweg.bench.report;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.thalweg.bench.harness.Results;

/**
 * A target's gain on one workload, against the best of the peers that were measured.
 *
 * @param valid whether the subject and all those peers gave one answer in every repeat
 */
record Ratio(String workload, Sample subject, Sample peer, boolean valid) {
    /** For those of the target's workloads that have both sides measured. */
    static List<Ratio> of(Target target, Results results, String conditions) {
        return target.workloads().stream()
                .flatMap(workload -> of(target, workload.name(), results, conditions).stream())
                .toList();
    }

    private static Optional<Ratio> of(
            Target target, String workload, Results results, String conditions) {
        List<Sample> peers =
                target.peers().stream()
                        .map(peer -> results.repeats(conditions, workload, peer))
                        .flatMap(repeats -> Sample.of(repeats, target.figure()).stream())
                        .sorted(Comparator.comparingDouble(Sample::median))
                        .toList();
        return Sample.of(results.repeats(conditions, workload, target.subject()), target.figure())
                .filter(subject -> !peers.isEmpty())
                .map(subject -> new Ratio(workload, subject, peers.get(0), agree(subject, peers)));
    }

    private static boolean agree(Sample subject, List<Sample> peers) {
        return subject.digests().size() == 1
                && peers.stream().allMatch(peer -> peer.digests().equals(subject.digests()));
    }

    /** NaN for a void ratio, which makes any mean of it void too. */
    double gain() {
        return valid ? peer.median() / subject.median() : Double.NaN;
    }

    static double geometricMean(List<Ratio> ratios) {
        return Math.exp(ratios.stream().mapToDouble(r -> Math.log(r.gain())).sum() / ratios.size());
    }
}
