package org.thalweg.bench.harness;

import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.flink.runtime.util.EnvironmentInformation;

/**
 * What the user chose for a run. Measurements are compared only under equal conditions.
 *
 * @param scale multiplies each workload's full size, unless the settings give a size
 */
public record Conditions(double scale, Map<String, String> settings) {
    long sizeOf(Workload workload) {
        String size = settings.get(BenchOptions.SIZE.key());
        return size == null
                ? Math.max(1, Math.round(workload.size() * scale))
                : Long.parseLong(size);
    }

    /** Whether the measured JVM runs under another command, which spoils its figures. */
    boolean profiled() {
        return settings.containsKey(BenchOptions.WRAPPER.key());
    }

    public String label() {
        StringJoiner label = new StringJoiner(", ");
        label.add("Flink " + EnvironmentInformation.getVersion());
        if (!settings.containsKey(BenchOptions.SIZE.key())) {
            label.add(scale == 1 ? "full size" : "scale " + scale);
        }
        new TreeMap<>(settings).forEach((key, value) -> label.add(key + "=" + value));
        return label.toString();
    }
}
