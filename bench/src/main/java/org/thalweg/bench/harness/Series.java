package org.thalweg.bench.harness;

import java.util.concurrent.Callable;

/** What the measurements of one workload share, across backends and repeats. */
public interface Series {
    /** A setup for another backend, whose files last until the series ends. */
    Setup lastingSetup(Backend backend) throws Exception;

    /**
     * Computes a value for the first measurement that asks, and hands it to the later ones. One
     * that can be closed is, when the series ends.
     */
    <T> T once(Object key, Callable<T> computation) throws Exception;

    /** The outcome of another workload under the same conditions, measured now if need be. */
    Outcome outcomeOf(Workload workload, Backend backend) throws Exception;
}
