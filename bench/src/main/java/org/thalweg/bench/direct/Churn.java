package org.thalweg.bench.direct;

import java.util.Map;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/** 1 GB of values, of which 2% change between one checkpoint and the next. */
public record Churn() implements Trial {
    private static final int VALUE_BYTES = 200;

    /** As many as it takes to write the whole state once, so that compaction shows its cost. */
    private static final int CHECKPOINTS = 50;

    public static final Workload WORKLOAD =
            new Workload("churn", Workload.Kind.DIRECT, 5_000_000, (setup, series) -> new Churn());

    @Override
    public Outcome run(Setup setup) throws Exception {
        long rows = setup.size();
        try (Driver driver = new Driver(setup)) {
            Table table = new Table.Values(driver.subtask, VALUE_BYTES);
            driver.load(table, rows);
            Driver.Operation overwrite =
                    (number, roll) -> {
                        table.write(Dice.below(roll, rows), 0, roll);
                        return 0;
                    };
            Map<Figure, Double> figures =
                    driver.measure(
                            () -> {
                                for (int round = 0; round < CHECKPOINTS; round++) {
                                    driver.repeat(rows / 50, overwrite);
                                    driver.settle();
                                }
                            });
            driver.sample(table, rows);
            return driver.outcome(figures);
        }
    }
}
