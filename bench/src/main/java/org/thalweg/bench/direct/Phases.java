package org.thalweg.bench.direct;

import java.util.Map;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/**
 * A load that no one setting suits: many writes, then reads of a hot set that needs most of the
 * budget, then large values that are seldom read. The size is the count of small values.
 */
public record Phases() implements Trial {
    private static final int SMALL_BYTES = 120;
    private static final int LARGE_BYTES = 2000;
    private static final int WRITES_PER_LARGE_READ = 100;

    public static final Workload WORKLOAD =
            new Workload("phases", Workload.Kind.DIRECT, 2_000_000, (setup, series) -> new Phases())
                    .with(Setup.BUDGET, size -> Long.toString(Math.max(8 << 20, size * 32)));

    @Override
    public Outcome run(Setup setup) throws Exception {
        long rows = setup.size();
        long hotRows = rows / 8;
        long largeRows = rows / 8;
        try (Driver driver = new Driver(setup)) {
            Table small = new Table.Values(driver.subtask, "small", SMALL_BYTES);
            Table large = new Table.Values(driver.subtask, "large", LARGE_BYTES);
            Driver.Operation writeSmall =
                    (number, roll) -> {
                        small.write(Dice.skewedBelow(roll, rows), 0, roll);
                        return 0;
                    };
            Driver.Operation writeLarge =
                    (number, roll) -> {
                        long row = Dice.below(roll, largeRows);
                        long read = number % WRITES_PER_LARGE_READ == 0 ? large.read(row) : 0;
                        large.write(row, 0, roll);
                        return read;
                    };
            driver.load(small, rows);
            Map<Figure, Double> figures =
                    driver.measure(
                            () -> {
                                driver.repeat(3 * rows, writeSmall);
                                driver.repeat(
                                        4 * rows,
                                        (n, roll) -> small.read(Dice.below(roll, hotRows)));
                                driver.repeat(3 * largeRows, writeLarge);
                            });
            driver.sample(small, rows);
            return driver.outcome(figures);
        }
    }
}
