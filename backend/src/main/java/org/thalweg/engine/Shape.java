package org.thalweg.engine;

/** How the engine lays out the rows of a state. The ordinals cross JNI. */
public enum Shape {
    VALUE,
    MAP,
    LIST,
    TIMERS
}
