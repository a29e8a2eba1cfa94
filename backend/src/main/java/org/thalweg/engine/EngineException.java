package org.thalweg.engine;

import org.apache.flink.util.FlinkRuntimeException;

/**
 * A failure of the native engine; the message names the file or state and the cause. A call that
 * was cancelled throws {@link java.util.concurrent.CancellationException} instead.
 */
public final class EngineException extends FlinkRuntimeException {
    private static final long serialVersionUID = 1L;

    public EngineException(String message) {
        super(message);
    }
}
