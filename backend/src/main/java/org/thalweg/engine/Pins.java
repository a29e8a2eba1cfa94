package org.thalweg.engine;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Releases the views, cursors and snapshots that a job abandons: iterables have no {@code close},
 * and streams are often left open. It has no thread, which would keep a job's class loader alive;
 * it looks for garbage whenever it is used. Thread-safe.
 */
public final class Pins implements AutoCloseable {
    private final ReferenceQueue<Object> unreachable = new ReferenceQueue<>();
    private final Set<Pin> pins = ConcurrentHashMap.newKeySet();

    /** Closes {@code object} once it is garbage, or else with this. */
    public <T extends NativeObject> T hold(T object) {
        releaseAbandoned();
        pins.add(new Pin(object, unreachable));
        return object;
    }

    public void releaseAbandoned() {
        for (Reference<?> pin = unreachable.poll(); pin != null; pin = unreachable.poll()) {
            release((Pin) pin);
        }
    }

    @Override
    public void close() {
        pins.forEach(this::release);
    }

    private void release(Pin pin) {
        pins.remove(pin);
        NativeObject.release(pin.handle);
    }

    private static final class Pin extends PhantomReference<Object> {
        final long handle;

        Pin(NativeObject object, ReferenceQueue<Object> queue) {
            super(object, queue);
            this.handle = object.handle();
        }
    }
}
