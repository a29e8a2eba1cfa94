package org.thalweg.bench.harness;

/**
 * One line of the results file.
 *
 * @param build tells Thalweg's builds apart, and is empty for a peer
 */
public record Result(
        String conditions, String workload, Backend backend, String build, Outcome outcome) {}
