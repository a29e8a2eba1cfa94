package org.thalweg.bench.harness;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** A quantity that a measurement reports. */
public enum Figure {
    CPU_SECONDS("CPU s", 1),
    WALL_SECONDS("wall s", 1),
    NANOS_PER_CALL("ns/call", 1),
    FIRST_RECORD_SECONDS("ms to first record", 1e-3),
    FULL_SPEED_SECONDS("ms to full speed", 1e-3),
    LATENCY_P999_MICROS("us p99.9", 1),
    RECORDS_PER_SECOND("k records/s", 1e3),
    PEAK_RESIDENT_BYTES("MB peak", 1e6),
    READ_BYTES("MB read", 1e6),
    WRITTEN_BYTES("MB written", 1e6),
    UPLOADED_BYTES("MB uploaded", 1e6),
    CHECKPOINTS("checkpoints", 1),
    SYNC_P99_MILLIS("ms sync p99", 1),
    RESTORES("restores", 1),
    CPU_MICROS_PER_OPERATION("CPU us/op", 1),
    READS_PER_OPERATION("reads/op", 1),
    READ_BYTES_PER_OPERATION("B read/op", 1),
    WRITTEN_BYTES_PER_OPERATION("B written/op", 1);

    private final String unit;
    private final double perUnit;

    Figure(String unit, double perUnit) {
        this.unit = unit;
        this.perUnit = perUnit;
    }

    public String unit() {
        return unit;
    }

    /** The value in {@link #unit()}, to three digits. */
    public String format(double value) {
        BigDecimal scaled = BigDecimal.valueOf(value / perUnit).setScale(4, RoundingMode.HALF_UP);
        return scaled.round(new MathContext(3)).stripTrailingZeros().toPlainString();
    }
}
