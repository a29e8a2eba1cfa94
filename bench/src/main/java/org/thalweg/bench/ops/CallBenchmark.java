package org.thalweg.bench.ops;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** JMH's view of a call. JMH makes the instance, so the trial hands its call over statically. */
@State(Scope.Thread)
@SuppressWarnings("NullAway")
public class CallBenchmark {
    static Subject.Call call;
    static Subject.Call beforeIteration;

    @Setup(Level.Iteration)
    public void prepareIteration() throws Exception {
        beforeIteration.run();
    }

    @Benchmark
    public long measure() throws Exception {
        return call.run();
    }
}
