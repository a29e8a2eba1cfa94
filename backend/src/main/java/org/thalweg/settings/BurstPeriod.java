package org.thalweg.settings;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.annotation.Nullable;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.thalweg.ThalwegOptions.TunerMode;

/** A period in which the tuner puts throughput first. It has no zone until a store opens. */
final class BurstPeriod {
    private final LocalDateTime start;
    private final @Nullable LocalDateTime end;

    private BurstPeriod(LocalDateTime start, @Nullable LocalDateTime end) {
        this.start = start;
        this.end = end;
    }

    static List<BurstPeriod> allIn(TypedConfig config) {
        for (Setting<?> setting : Catalog.NUMBERED) {
            Optional<TypedValue> bare = config.typed(setting);
            if (bare.isPresent()) {
                throw new IllegalConfigurationException(
                        bare.get()
                                + " lacks the period's number. Write the key as "
                                + bare.get().key()
                                + ".1.");
            }
        }
        Map<String, TypedValue> starts = config.numbered(Catalog.BURST_STARTS);
        Map<String, TypedValue> ends = config.numbered(Catalog.BURST_ENDS);
        ends.forEach(
                (number, end) -> {
                    if (!starts.containsKey(number)) {
                        throw new IllegalConfigurationException(
                                end
                                        + " has no start. Set "
                                        + end.key().replace(".burst.end.", ".burst.start.")
                                        + " too.");
                    }
                });
        List<BurstPeriod> periods = new ArrayList<>();
        starts.forEach(
                (number, start) -> {
                    if (config.get(Catalog.TUNER).equals(Optional.of(TunerMode.DISABLED))) {
                        throw start.contradicts(
                                config.typed(Catalog.TUNER).get(),
                                "Burst periods need the tuner: use ACTIVE or FORCEFUL, or remove them.");
                    }
                    periods.add(between(start, ends.get(number)));
                });
        return periods;
    }

    private static BurstPeriod between(TypedValue typedStart, @Nullable TypedValue typedEnd) {
        LocalDateTime start = typedStart.parse(Syntax.localTime());
        if (typedEnd == null) {
            return new BurstPeriod(start, null);
        }
        LocalDateTime end = typedEnd.parse(Syntax.localTime());
        if (!end.isAfter(start)) {
            throw typedEnd.contradicts(typedStart, "A period must end after its start.");
        }
        return new BurstPeriod(start, end);
    }

    /** The period as the engine reads it. */
    String epochMillis(ZoneId zone) {
        long startMillis = epochMillis(start, zone);
        // A start in the hour that daylight saving skips moves forward, possibly past the end.
        long endMillis =
                end == null ? Long.MAX_VALUE : Math.max(startMillis + 1, epochMillis(end, zone));
        return startMillis + "-" + endMillis;
    }

    private static long epochMillis(LocalDateTime time, ZoneId zone) {
        return Math.max(0, time.atZone(zone).toInstant().toEpochMilli());
    }
}
