package org.thalweg.bench.ops;

import java.io.Serializable;
import java.util.List;
import java.util.Set;

/**
 * The state that a single call meets, and how its keys are drawn.
 *
 * @param cells the size of each map or list
 * @param absent whether the call asks for keys that have no state
 */
record Shape(int valueBytes, int cells, boolean ttl, boolean skewed, boolean absent)
        implements Serializable {
    private static final Set<String> MODIFIERS =
            Set.of("200B", "20KB", "of1", "of100", "of100000", "ttl", "skewed", "absent");
    private static final int MOST_CELLS = 200_000;
    private static final int MOST_BYTES = 50_000_000;

    /** With no modifiers: values of 8 bytes, collections of 10, uniform keys that are present. */
    static Shape of(List<String> modifiers) {
        if (!MODIFIERS.containsAll(modifiers)) {
            throw new IllegalArgumentException(
                    "Unknown modifier in %s. Known: %s"
                            .formatted(modifiers, MODIFIERS.stream().sorted().toList()));
        }
        return new Shape(
                modifiers.contains("20KB") ? 20_000 : modifiers.contains("200B") ? 200 : 8,
                modifiers.stream()
                        .filter(modifier -> modifier.startsWith("of"))
                        .map(modifier -> Integer.valueOf(modifier.substring(2)))
                        .findFirst()
                        .orElse(10),
                modifiers.contains("ttl"),
                modifiers.contains("skewed"),
                modifiers.contains("absent"));
    }

    /** How many rows of this many cells there are. They fit in memory on every backend. */
    int rows(int cellsPerRow) {
        return Math.max(1, Math.min(MOST_CELLS, MOST_BYTES / valueBytes) / cellsPerRow);
    }
}
