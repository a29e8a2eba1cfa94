package org.thalweg.engine;

import java.util.Map;

/** A limit on native memory, shared by the stores that are opened with it. Thread-safe. */
public final class Budget extends NativeObject {
    private final long limitBytes;

    private Budget(long limitBytes) {
        super(create(limitBytes));
        this.limitBytes = limitBytes;
    }

    public static Budget of(long limitBytes) {
        NativeLibrary.load();
        return new Budget(limitBytes);
    }

    public long limitBytes() {
        return limitBytes;
    }

    /** Bytes in use, by purpose. Empty once closed. */
    public Map<String, Long> usage() {
        return usage(handle());
    }

    private static native long create(long limitBytes);

    private static native Map<String, Long> usage(long budget);
}
