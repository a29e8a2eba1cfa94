package org.thalweg.bench.harness;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * Something to measure.
 *
 * @param size its full size, in the unit of {@link BenchOptions#SIZE}
 * @param settings where it departs from the common settings, given the size that it runs at
 */
public record Workload(
        String name,
        Kind kind,
        long size,
        LongFunction<Map<String, String>> settings,
        Preparation preparation) {

    /** How a workload reaches the backend. */
    public enum Kind {
        SQL,
        DATA_STREAM,
        DIRECT,
        SINGLE_CALL
    }

    /** The work that is not measured, such as planning. It runs in the harness's own JVM. */
    public interface Preparation {
        Trial prepare(Setup setup, Series series) throws Exception;
    }

    public Workload(String name, Kind kind, long size, Preparation preparation) {
        this(name, kind, size, actualSize -> Map.of(), preparation);
    }

    public Workload variant(String suffix, long newSize) {
        return new Workload(name + "-" + suffix, kind, newSize, settings, preparation);
    }

    public Workload variant(String suffix) {
        return variant(suffix, size);
    }

    public Workload with(String key, String value) {
        return with(key, actualSize -> value);
    }

    public Workload with(String key, LongFunction<String> valueAtSize) {
        LongFunction<Map<String, String>> extended =
                actualSize -> {
                    Map<String, String> all = new HashMap<>(settings.apply(actualSize));
                    all.put(key, valueAtSize.apply(actualSize));
                    return all;
                };
        return new Workload(name, kind, size, extended, preparation);
    }
}
