package org.thalweg.engine;

/**
 * An object that lives in the native library.
 *
 * <p>A handle is a key into a table, never a pointer. So any thread may close at any time and any
 * number of times: calls in flight finish, and later ones throw {@link
 * java.util.concurrent.CancellationException}.
 */
public abstract class NativeObject implements AutoCloseable {
    private final long handle;

    protected NativeObject(long handle) {
        this.handle = handle;
    }

    public final long handle() {
        return handle;
    }

    @Override
    public void close() {
        release(handle);
    }

    static native void release(long handle);
}
