package org.thalweg.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/** A metric group that keeps its gauges by dotted name, for a test to read. */
public final class Gauges extends UnregisteredMetricsGroup {
    private final Map<String, Gauge<?>> byName;
    private final String scope;

    public Gauges() {
        this(new ConcurrentSkipListMap<>(), "");
    }

    private Gauges(Map<String, Gauge<?>> byName, String scope) {
        this.byName = byName;
        this.scope = scope;
    }

    @Override
    public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
        assertThat(byName.put(scope + name, gauge)).as("an earlier %s", name).isNull();
        return gauge;
    }

    @Override
    public MetricGroup addGroup(String name) {
        return new Gauges(byName, scope + name + ".");
    }

    @Override
    public MetricGroup addGroup(String key, String value) {
        return addGroup(key).addGroup(value);
    }

    public Set<String> names() {
        return byName.keySet();
    }

    /** The value of a gauge, by its name below {@code thalweg}. */
    public Object value(String name) {
        assertThat(byName).containsKey("thalweg." + name);
        return byName.get("thalweg." + name).getValue();
    }

    public long count(String name) {
        return (Long) value(name);
    }
}
