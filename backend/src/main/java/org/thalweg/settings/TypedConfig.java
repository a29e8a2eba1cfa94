package org.thalweg.settings;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.thalweg.ThalwegOptions;

/**
 * The part of a configuration that concerns Thalweg, as text. Flink's own lookup would report a bad
 * value under the option's main key, which the user may never have typed.
 */
final class TypedConfig implements Serializable {
    private static final long serialVersionUID = 1L;

    private final TreeMap<String, String> textByKey = new TreeMap<>();

    TypedConfig(ReadableConfig config) {
        config.toMap()
                .forEach(
                        (key, text) -> {
                            if (concernsThalweg(key)) {
                                textByKey.put(key, text);
                            }
                        });
        Catalog.NUMBERED.forEach(setting -> spreadMap(setting.option().key()));
    }

    /** Code sets the numbered values of an option as one map under its bare key. */
    private void spreadMap(String key) {
        if (textByKey.getOrDefault(key, "").matches("\\{.*}|\\w+:.*")) {
            Configuration map =
                    Configuration.fromMap(Collections.singletonMap(key, textByKey.remove(key)));
            map.get(ConfigOptions.key(key).mapType().noDefaultValue())
                    .forEach((number, text) -> textByKey.put(key + "." + number, text));
        }
    }

    private static boolean concernsThalweg(String key) {
        return Stream.of(
                                ThalwegOptions.PREFIX,
                                ThalwegOptions.GEMINI_PREFIX,
                                ThalwegOptions.ROCKSDB_PREFIX)
                        .anyMatch(key::startsWith)
                || Catalog.FLINKS.stream().anyMatch(setting -> setting.keys().contains(key));
    }

    /** Lays this over {@code base}. What is set here wins, under whichever key either spells it. */
    TypedConfig over(ReadableConfig base) {
        TypedConfig merged = new TypedConfig(base);
        Stream.concat(Catalog.OWN.stream(), Catalog.FLINKS.stream())
                .filter(setting -> typed(setting).isPresent())
                .forEach(setting -> merged.textByKey.keySet().removeAll(setting.keys()));
        merged.textByKey.putAll(textByKey);
        return merged;
    }

    Set<String> keys() {
        return Collections.unmodifiableSet(textByKey.keySet());
    }

    /** Each key of the setting that has a value, the strongest first. */
    List<TypedValue> allTyped(Setting<?> setting) {
        List<TypedValue> values = new ArrayList<>();
        for (String key : setting.keys()) {
            TypedValue value = new TypedValue(key, textByKey.getOrDefault(key, ""));
            if (!value.isBlank()) {
                values.add(value);
            }
        }
        return values;
    }

    Optional<TypedValue> typed(Setting<?> setting) {
        return allTyped(setting).stream().findFirst();
    }

    /** The value that the user set, if any. */
    <T> Optional<T> get(Setting<T> setting) {
        return typed(setting).map(value -> value.parse(setting.syntax(value.key())));
    }

    /** The value that the user set, or else the default of {@code option}. */
    <T> T get(Setting<T> setting, ConfigOption<T> option) {
        return get(setting).orElseGet(option::defaultValue);
    }

    /** The values under keys that continue the setting's key, by that continuation. */
    SortedMap<String, TypedValue> numbered(Setting<?> setting) {
        SortedMap<String, TypedValue> values = new TreeMap<>();
        for (String stem : setting.keys()) {
            for (Map.Entry<String, String> entry : textByKey.entrySet()) {
                TypedValue value = new TypedValue(entry.getKey(), entry.getValue());
                if (value.key().startsWith(stem + ".") && !value.isBlank()) {
                    values.putIfAbsent(value.key().substring(stem.length() + 1), value);
                }
            }
        }
        return values;
    }
}
