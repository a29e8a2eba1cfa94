package org.thalweg.oracle;

import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.java.typeutils.runtime.NullableSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;

/** Calls on a MapState. Entries must come in RocksDB's order. */
final class MapCalls extends StateCalls<InternalMapState<Object, Object, String, byte[]>> {
    MapCalls(String name, Layout layout, StateTtlConfig ttl) {
        super(
                new MapStateDescriptor<>(name, StringSerializer.INSTANCE, valueSerializer(ttl)),
                layout,
                ttl);
    }

    /** Under TTL a null value is wrapped, and so reaches the serializer. */
    private static TypeSerializer<byte[]> valueSerializer(StateTtlConfig ttl) {
        TypeSerializer<byte[]> plain = BytePrimitiveArraySerializer.INSTANCE;
        return ttl.isEnabled() ? NullableSerializer.wrap(plain, false) : plain;
    }

    @Override
    void callRow(Step step, InternalMapState<Object, Object, String, byte[]> map) throws Exception {
        boolean huge = layout() == Layout.HUGE;
        do {
            int draw = step.random.nextInt(100);
            if (draw < 32) {
                map.put(userKey(step), step.oneIn(15) ? null : step.value());
            } else if (draw < 42) {
                map.putAll(
                        step.oneIn(50)
                                ? null
                                : entries(step, huge ? 1500 : step.oneIn(60) ? 400 : 5));
            } else if (draw < 56) {
                step.see(map.get(userKey(step)));
            } else if (draw < 62) {
                step.see(map.contains(userKey(step)));
            } else if (draw < 72) {
                map.remove(userKey(step));
            } else if (draw < 76) {
                if (expires()) {
                    readRow(step, map);
                }
                step.see(map.isEmpty());
            } else if (draw < 81) {
                see(step, map.keys().iterator());
            } else if (draw < 86) {
                see(step, map.values().iterator());
            } else if (draw < 94) {
                changeBehindIterator(step, map);
            } else if (draw < 97) {
                changeAheadOfIterator(step, map);
            } else if (!huge || step.oneIn(1000)) {
                map.clear();
            }
            step.overwriteWritten();
        } while (step.oneIn(3));
    }

    @Override
    void readRow(Step step, InternalMapState<Object, Object, String, byte[]> map) throws Exception {
        for (Map.Entry<String, byte[]> entry : map.entries()) {
            step.see(entry.getKey());
            step.see(entry.getValue());
        }
    }

    private void see(Step step, Iterator<?> rest) {
        for (int left = patience(step); left > 0 && rest.hasNext(); left--) {
            step.see(rest.next());
        }
    }

    private void changeBehindIterator(Step step, MapState<String, byte[]> map) throws Exception {
        Iterator<Map.Entry<String, byte[]>> rest = map.iterator();
        step.seeRefusal(rest::remove);
        boolean drain = step.oneIn(10);
        String previous = null;
        for (int left = drain ? 300 : patience(step); left > 0 && rest.hasNext(); left--) {
            Map.Entry<String, byte[]> entry = rest.next();
            step.see(entry.getKey());
            int draw = drain ? 0 : step.random.nextInt(layout() == Layout.HUGE ? 200 : 12);
            if (draw == 0) {
                rest.remove();
                step.seeRefusal(rest::remove);
            } else if (draw == 1) {
                step.see(entry.setValue(step.oneIn(10) ? null : step.value()));
            } else if (draw == 2) {
                map.put(entry.getKey(), step.value());
            } else if (draw == 3 && previous != null) {
                // Not the current key: after that, RocksDB skips an entry at the end of a batch.
                map.remove(previous);
            } else {
                step.see(entry.getValue());
            }
            step.overwriteWritten();
            previous = entry.getKey();
        }
    }

    /** A change further on shows or not, by the size of a batch. All other entries must come. */
    private void changeAheadOfIterator(Step step, MapState<String, byte[]> map) throws Exception {
        Iterator<Map.Entry<String, byte[]>> rest = map.iterator();
        // Under TTL the iterator writes back, or removes, the entries of its batch.
        if (expires() || !rest.hasNext()) {
            return;
        }
        step.see(rest.next().getKey());
        Map<String, byte[]> changed = entries(step, 8);
        map.putAll(changed);
        for (int left = patience(step); left > 0 && rest.hasNext(); ) {
            Map.Entry<String, byte[]> entry = rest.next();
            if (!changed.containsKey(entry.getKey())) {
                step.see(entry.getKey());
                step.see(entry.getValue());
                left--;
            }
        }
    }

    /** How many entries are read before the iterator is abandoned. */
    private int patience(Step step) {
        if (layout() == Layout.HUGE) {
            return step.oneIn(60) ? Integer.MAX_VALUE : step.random.nextInt(600);
        }
        return step.oneIn(4) ? step.random.nextInt(3) : Integer.MAX_VALUE;
    }

    private String userKey(Step step) {
        int index =
                step.random.nextInt(layout() == Layout.HUGE ? 400_000 : step.oneIn(4) ? 2000 : 10);
        // Text is serialized after its length, so the longest keys come last, and the empty first.
        return index == 0
                ? ""
                : index % 500 == 7 ? index + "\uffff".repeat(2000) : Integer.toString(index);
    }

    private Map<String, byte[]> entries(Step step, int countBound) {
        Map<String, byte[]> entries = new HashMap<>();
        for (int left = step.random.nextInt(countBound); left > 0; left--) {
            entries.put(
                    userKey(step),
                    countBound > 8 ? step.value(step.random.nextInt(300)) : step.value());
        }
        return entries;
    }
}
