package org.thalweg.state;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.engine.Shape;
import org.thalweg.engine.Store;
import org.thalweg.settings.ThalwegSettings;
import org.thalweg.text.Printable;

/** Decides which features apply to a state, and tells the engine and the log. */
public final class StatePolicy {
    private static final Logger LOG = LoggerFactory.getLogger(StatePolicy.class);

    private final Store store;
    private final String operator;
    private final TypeSerializer<?> keySerializer;
    private final long lifetimeMillis;
    private final boolean joinCache;
    private final Map<String, String> engineOptions;

    public StatePolicy(
            Store store,
            String operator,
            TypeSerializer<?> keySerializer,
            ThalwegSettings settings) {
        this.store = store;
        this.operator = operator;
        this.keySerializer = keySerializer;
        this.lifetimeMillis = settings.ttlMillis().orElse(Store.FOREVER);
        this.joinCache = settings.joinCache();
        this.engineOptions = settings.engineOptions();
    }

    /** Applies all but Flink's TTL, for a state whose cells may not have their final layout. */
    public void prepare(RegisteredState state) {
        if (state.shape() != Shape.TIMERS) {
            configure(state, Store.FOREVER, lifetimeOf(state));
        }
    }

    /** Applies everything, once the job has declared the state. */
    void apply(RegisteredState state, StateTtlConfig ttl) {
        boolean cleanUp =
                ttl.isEnabled()
                        && ttl.getCleanupStrategies().inRocksdbCompactFilter()
                        && hasTimestamps(state);
        long lifetime = lifetimeOf(state);
        configure(state, cleanUp ? ttl.getTimeToLive().toMillis() : Store.FOREVER, lifetime);

        StringJoiner features = features(state);
        if (ttl.isEnabled()) {
            features.add("TTL " + ttl.getTimeToLive().toMillis() + " ms");
            features.add(cleanUp ? "TTL cleanup" : "no TTL cleanup");
        } else if (lifetime != Store.FOREVER) {
            features.add("ttl.ms " + lifetime);
        } else if (lifetimeMillis != Store.FOREVER) {
            keeperOf(state)
                    .ifPresent(keeper -> features.add("exempt from ttl.ms as state of " + keeper));
        }
        log(state, features);
    }

    /** Logs the line of a timer queue. */
    public void announceTimers(RegisteredState queue) {
        log(queue, new StringJoiner(", ").add("hash set in memory").add("spills to disk"));
    }

    private void configure(RegisteredState state, long ttlMillis, long lifetime) {
        boolean joinSide = FlinkStates.isJoinSide(state.name());
        store.configure(state.id(), ttlMillis, lifetime, joinCache || !joinSide, joinSide);
    }

    private long lifetimeOf(RegisteredState state) {
        boolean exempt =
                lifetimeMillis == Store.FOREVER
                        || hasTimestamps(state)
                        || keeperOf(state).isPresent();
        return exempt ? Store.FOREVER : lifetimeMillis;
    }

    private Optional<String> keeperOf(RegisteredState state) {
        return FlinkStates.keeperOf(
                state.name(), keySerializer, state.keyValueMetaInfo().getNamespaceSerializer());
    }

    private static boolean hasTimestamps(RegisteredState state) {
        return ValueMigration.hasTtl(state.shape(), state.keyValueMetaInfo().getStateSerializer());
    }

    private StringJoiner features(RegisteredState state) {
        StringJoiner features = new StringJoiner(", ").add("hash memtable").add("blind writes");
        if (isOn("point_filters")) {
            features.add("point filters");
        }
        if (state.shape() != Shape.VALUE && isOn("row_filters")) {
            features.add("row filters");
        }
        if (state.shape() == Shape.VALUE && isOn("value_cache")) {
            features.add("value cache");
        }
        if (joinCache && FlinkStates.isJoinSide(state.name())) {
            features.add("join cache");
        }
        return features;
    }

    private boolean isOn(String engineOption) {
        return !"false".equals(engineOptions.get(engineOption));
    }

    private void log(RegisteredState state, StringJoiner features) {
        LOG.info(
                "[THALWEG] State '{}' ({}) of {}: {}",
                Printable.of(state.name()),
                state.shape().name().toLowerCase(Locale.ROOT),
                operator,
                features);
    }
}
