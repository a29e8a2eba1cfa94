package org.thalweg.bench.harness;

import java.io.Serializable;

/** The measured part of a workload. It is sent to a fresh JVM and run there once. */
public interface Trial extends Serializable {
    Outcome run(Setup setup) throws Exception;
}
