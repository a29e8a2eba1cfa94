package org.thalweg.settings;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.FallbackKey;
import org.apache.flink.configuration.description.TextElement;

/** An option together with the values that each of its keys allows. */
final class Setting<T> {
    private final ConfigOption<?> option;
    private final Map<String, Syntax<T>> syntaxByKey = new LinkedHashMap<>();

    Setting(ConfigOption<?> option, Syntax<T> syntax) {
        this(option, syntax, syntax);
    }

    /** For an option whose fallback key has a vocabulary of its own. */
    Setting(ConfigOption<?> option, Syntax<T> syntax, Syntax<T> fallbackSyntax) {
        this.option = option;
        syntaxByKey.put(option.key(), syntax);
        for (FallbackKey fallback : option.fallbackKeys()) {
            syntaxByKey.put(fallback.getKey(), fallbackSyntax);
        }
    }

    ConfigOption<?> option() {
        return option;
    }

    String description() {
        return ((TextElement) option.description().getBlocks().get(0)).getFormat();
    }

    /** The keys, from the strongest to the weakest. */
    Set<String> keys() {
        return syntaxByKey.keySet();
    }

    Syntax<T> syntax(String key) {
        return Objects.requireNonNull(syntaxByKey.get(key));
    }
}
