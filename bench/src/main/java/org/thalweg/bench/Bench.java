package org.thalweg.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Conditions;
import org.thalweg.bench.harness.Results;
import org.thalweg.bench.harness.Runner;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.report.Chart;
import org.thalweg.bench.report.Report;
import org.thalweg.bench.report.Target;
import org.thalweg.bench.report.Targets;

/**
 * The benchmark's entry point. It exits with 1 if a measurement failed or two backends gave
 * different answers, and with 2 for a wrong call.
 */
public final class Bench {
    private Bench() {}

    public static void main(String[] args) throws IOException {
        try {
            Arguments arguments = Arguments.parse(args);
            if (arguments.line().hasOption("help")) {
                printHelp();
                return;
            }
            Results results = new Results(arguments.resultsFile());
            boolean sound =
                    arguments.line().hasOption("report")
                            ? reportAll(arguments, results)
                            : run(arguments, results);
            System.exit(sound ? 0 : 1);
        } catch (IllegalArgumentException wrongCall) {
            System.err.println(wrongCall.getMessage() + "\nSee --help.");
            System.exit(2);
        }
    }

    private static boolean run(Arguments arguments, Results results) throws IOException {
        Plan plan = new Plan(arguments.names(), arguments.backends());
        Conditions conditions = arguments.conditions();
        int repeats = arguments.repeats();
        boolean complete = true;
        for (Plan.Step step : plan.steps()) {
            try (Runner runner = new Runner(step.workload(), conditions, results)) {
                complete &= runner.run(step.backends(), repeats);
            }
        }
        return report(new Report(results, conditions.label()), plan.targets(), arguments)
                && complete;
    }

    private static boolean reportAll(Arguments arguments, Results results) throws IOException {
        if (results.conditions().isEmpty()) {
            throw new IllegalArgumentException("No results in " + arguments.resultsFile());
        }
        boolean sound = true;
        for (String conditions : results.conditions()) {
            Report report = new Report(results, conditions);
            sound &= report(report, Targets.ALL, arguments);
            System.out.printf("%n%s", report.figures());
        }
        return sound;
    }

    private static boolean report(Report report, List<Target> targets, Arguments arguments)
            throws IOException {
        System.out.printf("%n## %s%n%n%s", report.conditions(), report.ratios(targets));
        Optional<String> chart = Chart.of(report.results(), report.conditions());
        if (chart.isPresent()) {
            Files.writeString(arguments.chartFile(), chart.get());
        }
        List<String> disagreements = report.disagreements();
        if (!disagreements.isEmpty()) {
            System.out.println("\nDIFFERENT ANSWERS: " + String.join(", ", disagreements));
        }
        return disagreements.isEmpty();
    }

    private static void printHelp() {
        Arguments.printOptions();
        System.out.println("\nWith nothing named, parts A, B and D run at the quick size.");
        list("Parts", Stream.concat(Targets.ALL.stream().map(Target::part), Stream.of("all")));
        list("Workloads", Targets.workloads().stream().map(Workload::name));
        list("Backends", Stream.of(Backend.values()).map(Backend::toString));
    }

    private static void list(String title, Stream<String> names) {
        System.out.printf("%n%s: %s%n", title, names.distinct().collect(joining(" ")));
    }
}
