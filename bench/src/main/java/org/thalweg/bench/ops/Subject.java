package org.thalweg.bench.ops;

import org.apache.flink.util.function.RunnableWithException;

/** A state or timer queue, and the calls that can be timed on it. */
interface Subject {
    /** One timed call. It returns a fingerprint of what it read, or zero. */
    interface Call {
        long run() throws Exception;
    }

    /** Brings the state to its starting point, which bounds what calls that add to it can grow. */
    void reset() throws Exception;

    /** A call that removes something first adds it, so that every call has work to do. */
    Call call(String method);

    /** The method that reads a whole row, with which writes are checked. */
    String reader();

    static Call blind(RunnableWithException write) {
        return () -> {
            write.run();
            return 0;
        };
    }

    static IllegalArgumentException unknown(String method) {
        return new IllegalArgumentException("Unknown method '" + method + "'");
    }
}
