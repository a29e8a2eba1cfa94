package org.thalweg.bench.direct;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Trial;
import org.thalweg.bench.harness.Workload;

/**
 * One kind of access to state of about 13 times the budget. The size is the count of cells.
 *
 * @param cellsPerOperation how many cells are loaded for each operation that is measured
 * @param uncached whether the backend's files are dropped from the page cache all the while
 */
public record PastMemory(Access access, int cellsPerOperation, boolean uncached) implements Trial {
    private static final int VALUE_BYTES = 120;
    private static final long CELLS = 2_400_000;
    private static final long BUDGET_BYTES_PER_CELL = 10;
    private static final long LEAST_BUDGET_BYTES = 8 << 20;

    /** The kinds of access. */
    public enum Access {
        LOAD,
        UNIFORM_UPDATE,
        SKEWED_UPDATE,
        ABSENT_KEY,
        MAP_SCAN,
        LIST_APPEND,
        SKEWED_READ,
        ABSENT_MAP,
        JOIN_COUNT;

        public Workload workload() {
            return new PastMemory(this, this == MAP_SCAN ? 8 : 2, false)
                    .named(name().toLowerCase(Locale.ROOT).replace('_', '-'), CELLS, 1);
        }
    }

    public static final List<Workload> MAIN =
            Arrays.stream(Access.values())
                    .filter(access -> access.compareTo(Access.LIST_APPEND) <= 0)
                    .map(Access::workload)
                    .toList();

    /** As many updates as in {@code uniform-update}. */
    public static final Workload TEN_TIMES_THE_KEYS =
            new PastMemory(Access.UNIFORM_UPDATE, 20, false)
                    .named("uniform-update-10x", 10 * CELLS, 10);

    public static final Workload UNCACHED =
            new PastMemory(Access.UNIFORM_UPDATE, 40, true)
                    .named("uniform-update-uncached", CELLS, 1);

    private Workload named(String name, long cells, int budgetDivisor) {
        return new Workload(name, Workload.Kind.DIRECT, cells, (setup, series) -> this)
                .with(
                        Setup.BUDGET,
                        size -> {
                            long bytes = size * BUDGET_BYTES_PER_CELL / budgetDivisor;
                            return Long.toString(Math.max(LEAST_BUDGET_BYTES, bytes));
                        });
    }

    @Override
    public Outcome run(Setup setup) throws Exception {
        try (Driver driver = new Driver(setup)) {
            Table table = table(driver.subtask);
            long rows = setup.size() / table.cellsPerRow();
            Map<Figure, Double> figures;
            if (access == Access.LOAD) {
                figures = driver.measure(() -> driver.load(table, setup.size()));
            } else {
                driver.load(table, setup.size());
                long count = setup.size() / cellsPerOperation;
                Driver.Work work = () -> driver.repeat(count, operation(table, rows));
                figures =
                        driver.measure(
                                uncached
                                        ? () -> PageCache.without(setup.localFolder(), work)
                                        : work);
            }
            driver.sample(table, rows);
            return driver.outcome(figures);
        }
    }

    private Table table(Subtask subtask) throws Exception {
        return switch (access) {
            case MAP_SCAN, ABSENT_MAP, JOIN_COUNT -> new Table.Maps(subtask, VALUE_BYTES);
            case LIST_APPEND -> new Table.Lists(subtask, VALUE_BYTES);
            default -> new Table.Values(subtask, VALUE_BYTES);
        };
    }

    private Driver.Operation operation(Table table, long rows) {
        return switch (access) {
            case UNIFORM_UPDATE -> (n, roll) -> table.readModifyWrite(Dice.below(roll, rows), roll);
            case SKEWED_UPDATE ->
                    (n, roll) -> table.readModifyWrite(Dice.skewedBelow(roll, rows), roll);
            case SKEWED_READ -> (n, roll) -> table.read(Dice.skewedBelow(roll, rows));
            case ABSENT_KEY, ABSENT_MAP -> (n, roll) -> table.read(rows + n);
            case MAP_SCAN -> (n, roll) -> table.read(Dice.below(roll, rows));
            case JOIN_COUNT ->
                    (n, roll) ->
                            ((Table.Maps) table)
                                    .lookUpAndPut(Dice.below(roll, 2 * rows), roll, roll);
            case LOAD, LIST_APPEND ->
                    (n, roll) -> {
                        table.write(Dice.below(roll, rows), 0, roll);
                        return 0;
                    };
        };
    }
}
