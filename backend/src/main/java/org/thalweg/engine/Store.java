package org.thalweg.engine;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.annotation.Nullable;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/**
 * All keyed state of one subtask. Thread-safe. Rows are read and written through a {@link Session}.
 *
 * <p>The store stops its background work and removes its folder once it and its sessions are
 * closed. Views and snapshots may outlive it.
 */
public final class Store extends NativeObject {
    /** Stands for "no limit" in {@link #configure}. */
    public static final long FOREVER = -1;

    private final Map<Integer, String> names = new ConcurrentHashMap<>();
    private final KeyGroupRange keyGroups;
    @Nullable private final TtlTimeProvider manualTime;

    private Store(long handle, KeyGroupRange keyGroups, @Nullable TtlTimeProvider manualTime) {
        super(handle);
        this.keyGroups = keyGroups;
        this.manualTime = manualTime;
    }

    /**
     * Opens an empty store.
     *
     * @param remote the {@code RemoteStorage} that the engine calls for copies off the local disk
     * @param folder the store's own; it is created and removed by the store
     * @param options the engine's options that the user set, by the engine's names
     * @param threads background threads per kind of work; the first store of a process decides
     */
    public static Store open(
            Budget budget,
            Object remote,
            Path folder,
            String label,
            Map<String, String> options,
            int threads,
            KeyGroupRange keyGroups,
            TtlTimeProvider time) {
        boolean manualClock = time != TtlTimeProvider.DEFAULT;
        long handle =
                open(
                        budget.handle(),
                        remote,
                        folder.toString(),
                        label,
                        options.entrySet().stream()
                                .flatMap(option -> Stream.of(option.getKey(), option.getValue()))
                                .toArray(String[]::new),
                        threads,
                        keyGroups.getStartKeyGroup(),
                        keyGroups.getEndKeyGroup(),
                        manualClock);
        Store store = new Store(handle, keyGroups, manualClock ? time : null);
        store.synchronizeClock();
        return store;
    }

    public KeyGroupRange keyGroups() {
        return keyGroups;
    }

    /** Returns the id of the state with this name, which is created unless it exists. */
    @SuppressWarnings("EnumOrdinal")
    public int state(String name, Shape shape) {
        int id = state(handle(), name, shape.ordinal());
        names.put(id, name);
        return id;
    }

    String nameOf(int state) {
        return names.getOrDefault(state, "");
    }

    /**
     * Tells the engine how to treat a state. Its values must already have their final layout.
     *
     * @param ttlMillis Flink's TTL, after which the engine may drop a cell
     * @param lifetimeMillis how long new writes stay visible
     */
    public void configure(
            int state,
            long ttlMillis,
            long lifetimeMillis,
            boolean keepWholeMaps,
            boolean joinSide) {
        configure(handle(), state, ttlMillis, lifetimeMillis, keepWholeMaps, joinSide);
    }

    public Session openSession() {
        return new Session(this);
    }

    /** One state as it is now, unaffected by later writes. */
    public View view(int state) {
        synchronizeClock();
        return new View(view(handle(), state));
    }

    /** Ends every wait and all I/O of this store. Takes no lock, and does nothing once closed. */
    public void cancel() {
        cancel(handle());
    }

    /** The store's counters, always in the same order. Empty once closed. */
    public Map<String, Long> counters() {
        synchronizeClock();
        return counters(handle());
    }

    /** One state's counters, always in the same order. Empty once closed. */
    public Map<String, Long> stateCounters(int state) {
        return stateCounters(handle(), state);
    }

    /**
     * Passes on the time of a provider other than the system's. Test harnesses bring those, and
     * engine threads must not call them.
     */
    public void synchronizeClock() {
        if (manualTime != null) {
            synchronized (this) {
                setTime(handle(), manualTime.currentTimestamp());
            }
        }
    }

    boolean hasManualClock() {
        return manualTime != null;
    }

    private static native long open(
            long budget,
            Object remote,
            String folder,
            String label,
            String[] namesAndValues,
            int threads,
            int firstKeyGroup,
            int lastKeyGroup,
            boolean manualClock);

    private static native int state(long store, String name, int shape);

    private static native void configure(
            long store,
            int state,
            long ttlMillis,
            long lifetimeMillis,
            boolean keepWholeMaps,
            boolean joinSide);

    private static native long view(long store, int state);

    private static native void cancel(long store);

    private static native void setTime(long store, long millis);

    private static native Map<String, Long> counters(long store);

    private static native Map<String, Long> stateCounters(long store, int state);
}
