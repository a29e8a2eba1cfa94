package org.thalweg.bench;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.HelpFormatter;
import org.apache.commons.cli.Option;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;
import org.apache.flink.configuration.MemorySize;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Conditions;
import org.thalweg.bench.harness.Setup;

/** The command line of {@link Bench}. Bad values throw {@link IllegalArgumentException}. */
record Arguments(CommandLine line) {
    private static final double QUICK_SCALE = 0.1;

    private static final Options OPTIONS =
            new Options()
                    .addOption(valued("backend", "NAMES", "run these, not the part's own"))
                    .addOption(valued("scale", "FACTOR", "multiply each workload's size"))
                    .addOption(flag("quick", "the same as --scale " + QUICK_SCALE))
                    .addOption(valued("size", "N", "events, cells, or a call's milliseconds"))
                    .addOption(valued("seed", "N", "of all random input (1)"))
                    .addOption(valued("budget", "BYTES", "managed memory (512m for most)"))
                    .addOption(valued("parallelism", "N", "of jobs (1)"))
                    .addOption(valued("repeats", "N", "of each measurement (1)"))
                    .addOption(valued("set", "KEY=VALUE", "a Flink setting; may be repeated"))
                    .addOption(
                            valued("jvm", "OPTIONS", "for the measured JVM, as --jvm=\"-Xa -Xb\""))
                    .addOption(valued("wrap", "COMMAND", "start that JVM so, and record nothing"))
                    .addOption(valued("results", "FILE", "append here, and resume from here"))
                    .addOption(valued("chart", "FILE", "draw the SVG here, not beside the results"))
                    .addOption(flag("report", "print the results' tables, and run nothing"))
                    .addOption(flag("help", "list the options, parts, workloads and backends"));

    static Arguments parse(String... words) {
        try {
            return new Arguments(new DefaultParser().parse(OPTIONS, words));
        } catch (ParseException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    static void printOptions() {
        HelpFormatter help = new HelpFormatter();
        help.setOptionComparator(null);
        help.printHelp(100, "make bench ARGS='[PART | WORKLOAD]... [OPTION]...'", "", OPTIONS, "");
    }

    List<String> names() {
        return split(line.getArgList().stream());
    }

    List<Backend> backends() {
        return split(values("backend")).stream().map(Backend::named).toList();
    }

    int repeats() {
        return (int) count("repeats", line.getOptionValue("repeats", "1"));
    }

    Path resultsFile() {
        return Path.of(line.getOptionValue("results", "bench/target/results.jsonl"));
    }

    Path chartFile() {
        return value("chart").map(Path::of).orElse(resultsFile().resolveSibling("nexmark.svg"));
    }

    /** With nothing named, the size is the quick one: the full suite takes hours. */
    Conditions conditions() {
        Map<String, String> settings = new HashMap<>();
        for (String setting : values("set").toList()) {
            String[] sides = setting.split("=", 2);
            if (sides.length < 2) {
                throw new IllegalArgumentException("--set needs KEY=VALUE, not '" + setting + "'");
            }
            settings.put(sides[0].strip(), sides[1].strip());
        }
        value("size").ifPresent(n -> settings.put(BenchOptions.SIZE.key(), "" + count("size", n)));
        value("seed").ifPresent(n -> settings.put(BenchOptions.SEED.key(), "" + count("seed", n)));
        value("parallelism")
                .ifPresent(n -> settings.put(Setup.PARALLELISM, "" + count("parallelism", n)));
        value("budget").ifPresent(n -> settings.put(Setup.BUDGET, MemorySize.parse(n).toString()));
        value("jvm").ifPresent(text -> settings.put(BenchOptions.JVM_OPTIONS.key(), text));
        value("wrap").ifPresent(text -> settings.put(BenchOptions.WRAPPER.key(), text));
        boolean quick = line.hasOption("quick") || names().isEmpty();
        return new Conditions(
                value("scale").map(n -> positive("scale", n)).orElse(quick ? QUICK_SCALE : 1),
                settings);
    }

    private Optional<String> value(String option) {
        return values(option).reduce((earlier, later) -> later);
    }

    private Stream<String> values(String option) {
        return Stream.ofNullable(line.getOptionValues(option)).flatMap(Stream::of);
    }

    private static List<String> split(Stream<String> texts) {
        return texts.flatMap(text -> Stream.of(text.split(",")))
                .map(String::strip)
                .filter(word -> !word.isEmpty())
                .toList();
    }

    private static long count(String option, String text) {
        if (!text.strip().matches("[1-9]\\d{0,17}")) {
            throw new IllegalArgumentException(
                    "--%s needs a whole number above zero, not '%s'".formatted(option, text));
        }
        return Long.parseLong(text.strip());
    }

    private static double positive(String option, String text) {
        if (!text.strip().matches("\\d*\\.?\\d+") || Double.parseDouble(text) == 0) {
            throw new IllegalArgumentException(
                    "--%s needs a number above zero, not '%s'".formatted(option, text));
        }
        return Double.parseDouble(text);
    }

    private static Option valued(String name, String value, String description) {
        return Option.builder().longOpt(name).hasArg().argName(value).desc(description).build();
    }

    private static Option flag(String name, String description) {
        return Option.builder().longOpt(name).desc(description).build();
    }
}
