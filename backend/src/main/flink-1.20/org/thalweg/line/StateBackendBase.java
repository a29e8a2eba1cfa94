package org.thalweg.line;

/** The part of the state backend that depends on the Flink line. */
public abstract class StateBackendBase extends TrackingBackend {
    private static final long serialVersionUID = 1L;
}
