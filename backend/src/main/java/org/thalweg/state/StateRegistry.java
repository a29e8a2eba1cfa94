package org.thalweg.state;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.annotation.Nullable;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredStateMetaInfoBase;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.thalweg.engine.Shape;
import org.thalweg.engine.Store;

/**
 * The states of one store, by name, in the order in which they came. A restored state stays here,
 * and so in every snapshot, even if the job never declares it. For the task thread only.
 */
public final class StateRegistry {
    private final Store store;
    private final Map<String, RegisteredState> states = new LinkedHashMap<>();
    private final List<Consumer<RegisteredState>> listeners = new ArrayList<>();

    public StateRegistry(Store store) {
        this.store = store;
    }

    /**
     * Adds a state found in a snapshot, unless another part of that snapshot has brought it. A
     * store that restores a manifest must have done so before.
     */
    public RegisteredState restore(StateMetaInfoSnapshot snapshot) {
        RegisteredState known = states.get(snapshot.getName());
        return known != null
                ? known
                : add(RegisteredKeyValueStateBackendMetaInfo.fromMetaInfoSnapshot(snapshot));
    }

    /** Adds a state whose name is new. */
    public RegisteredState add(RegisteredStateMetaInfoBase metaInfo) {
        Shape shape = shapeOf(metaInfo);
        RegisteredState state =
                new RegisteredState(store.state(metaInfo.getName(), shape), shape, metaInfo);
        states.put(state.name(), state);
        listeners.forEach(listener -> listener.accept(state));
        return state;
    }

    @Nullable
    public RegisteredState find(String name) {
        return states.get(name);
    }

    /** A copy of the present list. */
    public List<RegisteredState> all() {
        return new ArrayList<>(states.values());
    }

    /** Calls {@code listener} with every state, present and future. */
    public void subscribe(Consumer<RegisteredState> listener) {
        states.values().forEach(listener);
        listeners.add(listener);
    }

    private static Shape shapeOf(RegisteredStateMetaInfoBase metaInfo) {
        if (!(metaInfo instanceof RegisteredKeyValueStateBackendMetaInfo)) {
            return Shape.TIMERS;
        }
        switch (((RegisteredKeyValueStateBackendMetaInfo<?, ?>) metaInfo).getStateType()) {
            case MAP:
                return Shape.MAP;
            case LIST:
                return Shape.LIST;
            default:
                return Shape.VALUE;
        }
    }
}
