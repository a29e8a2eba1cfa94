package org.thalweg.bench.direct;

import java.util.Map;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/**
 * The load that a burst period is declared for: state far past the budget is overwritten several
 * times, and some of it is read. The size is the count of values.
 */
public record Surge() implements Trial {
    private static final int VALUE_BYTES = 120;
    private static final int WRITES_PER_ROW = 4;
    private static final int WRITES_PER_READ = 8;

    public static final Workload WORKLOAD =
            new Workload("surge", Workload.Kind.DIRECT, 2_400_000, (setup, series) -> new Surge())
                    .with(Setup.BUDGET, size -> Long.toString(Math.max(8 << 20, size * 10)));

    @Override
    public Outcome run(Setup setup) throws Exception {
        long rows = setup.size();
        try (Driver driver = new Driver(setup)) {
            Table table = new Table.Values(driver.subtask, VALUE_BYTES);
            Driver.Operation overwrite =
                    (number, roll) -> {
                        long row = Dice.below(roll, rows);
                        long read = number % WRITES_PER_READ == 0 ? table.read(row) : 0;
                        table.write(row, 0, roll);
                        return read;
                    };
            driver.load(table, rows);
            Map<Figure, Double> figures =
                    driver.measure(() -> driver.repeat(WRITES_PER_ROW * rows, overwrite));
            driver.sample(table, rows);
            return driver.outcome(figures);
        }
    }
}
