package org.thalweg.engine;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Receives the engine's log lines. Levels are those of Rust's {@code log}: 1 (error) to 4. */
final class EngineLog {
    private static final Logger LOG = LoggerFactory.getLogger("org.thalweg.engine");

    private EngineLog() {}

    static void connect() {
        connect(LOG.isDebugEnabled());
    }

    /** Called by the native library, on any thread. */
    static void write(int level, String message) {
        switch (level) {
            case 1:
                LOG.error(message);
                break;
            case 2:
                LOG.warn(message);
                break;
            case 3:
                LOG.info(message);
                break;
            default:
                LOG.debug(message);
        }
    }

    private static native void connect(boolean debug);
}
