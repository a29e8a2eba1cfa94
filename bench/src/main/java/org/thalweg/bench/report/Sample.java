package org.thalweg.bench.report;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Result;

/** One figure over the repeats of one measurement. */
record Sample(Backend backend, Figure figure, List<Double> sorted, Set<String> digests) {
    static Optional<Sample> of(List<Result> repeats, Figure figure) {
        List<Double> sorted =
                repeats.stream()
                        .filter(result -> result.outcome().figures().containsKey(figure))
                        .map(result -> result.outcome().get(figure))
                        .sorted()
                        .toList();
        if (sorted.isEmpty()) {
            return Optional.empty();
        }
        Set<String> digests =
                repeats.stream().map(r -> r.outcome().digest()).collect(Collectors.toSet());
        return Optional.of(new Sample(repeats.get(0).backend(), figure, sorted, digests));
    }

    double median() {
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** The median, and after repeats half of their range as a share of it. */
    String describe() {
        String median = figure.format(median());
        if (sorted.size() == 1) {
            return median;
        }
        double halfRange = (sorted.get(sorted.size() - 1) - sorted.get(0)) / 2;
        double percent = halfRange == 0 ? 0 : 100 * halfRange / median();
        return String.format(Locale.ROOT, "%s +-%.0f%% (%d)", median, percent, sorted.size());
    }
}
