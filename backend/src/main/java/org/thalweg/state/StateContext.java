package org.thalweg.state;

import org.thalweg.engine.Pins;
import org.thalweg.engine.Session;
import org.thalweg.engine.Store;

/** What all states of one backend share. */
public final class StateContext<K> {
    final Store store;
    final Session session;
    final CurrentKey<K> key;
    final Pins pins;

    /** A list of more serialized bytes than this is streamed. */
    final long heapListBytes;

    /** The session is the one that holds the key. */
    public StateContext(
            Store store, Session session, CurrentKey<K> key, Pins pins, long heapListBytes) {
        this.store = store;
        this.session = session;
        this.key = key;
        this.pins = pins;
        this.heapListBytes = heapListBytes;
    }
}
