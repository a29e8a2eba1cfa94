package org.thalweg.bench.harness;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * What one measurement found.
 *
 * @param digest stands for the workload's answer, and is the same on every correct backend
 */
public record Outcome(String digest, Map<Figure, Double> figures) implements Serializable {
    public double get(Figure figure) {
        return Objects.requireNonNull(figures.get(figure), figure.name());
    }

    public String describe() {
        return new TreeMap<>(figures)
                .entrySet().stream()
                        .map(e -> e.getKey().format(e.getValue()) + " " + e.getKey().unit())
                        .collect(joining(", ", "", ", digest " + digest));
    }
}
