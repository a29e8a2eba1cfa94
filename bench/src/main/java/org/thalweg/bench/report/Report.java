package org.thalweg.bench.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Result;
import org.thalweg.bench.harness.Results;

/** The results of one set of conditions, as Markdown tables that also read well on a terminal. */
public record Report(Results results, String conditions) {
    private static final List<String> HEADER =
            List.of(
                    "Part",
                    "Workload",
                    "Measure",
                    "Thalweg",
                    "Peer",
                    "Peer's",
                    "Gain",
                    "Floor",
                    "Goal",
                    "Verdict");

    /** A row of the table of ratios, with the share of its floor that it reaches. */
    private record Row(double shareOfFloor, List<String> cells) {}

    /** The targets' ratios, the one furthest below its floor first. */
    public String ratios(List<Target> targets) {
        List<Row> rows = new ArrayList<>();
        for (Target target : targets) {
            List<Ratio> ratios = Ratio.of(target, results, conditions);
            ratios.forEach(ratio -> rows.add(row(target, ratio)));
            if (target.mean() && !ratios.isEmpty()) {
                rows.add(meanRow(target, ratios));
            }
        }
        rows.sort(Comparator.comparingDouble(Row::shareOfFloor));
        return table(HEADER, rows.stream().map(Row::cells).toList());
    }

    /** Every figure of every measurement, in one table for each set of figures. */
    public String figures() {
        Map<List<Figure>, List<List<String>>> tables = new LinkedHashMap<>();
        for (String workload : workloads()) {
            for (Backend backend : Backend.values()) {
                List<Result> repeats = results.repeats(conditions, workload, backend);
                List<Sample> samples =
                        Stream.of(Figure.values())
                                .flatMap(figure -> Sample.of(repeats, figure).stream())
                                .toList();
                if (!samples.isEmpty()) {
                    List<Figure> figures = samples.stream().map(Sample::figure).toList();
                    tables.computeIfAbsent(figures, key -> new ArrayList<>())
                            .add(line(workload, backend, samples.stream().map(Sample::describe)));
                }
            }
        }
        StringJoiner text = new StringJoiner("\n");
        tables.forEach(
                (figures, rows) ->
                        text.add(
                                table(
                                        line(
                                                "Workload",
                                                "Backend",
                                                figures.stream().map(Figure::unit)),
                                        rows)));
        return text.toString();
    }

    /** The workloads on which two measurements gave different answers. */
    public List<String> disagreements() {
        return workloads().stream().filter(workload -> answers(workload) > 1).toList();
    }

    private long answers(String workload) {
        return Stream.of(Backend.values())
                .flatMap(backend -> results.repeats(conditions, workload, backend).stream())
                .map(result -> result.outcome().digest())
                .distinct()
                .count();
    }

    private List<String> workloads() {
        return results.under(conditions).stream().map(Result::workload).distinct().toList();
    }

    /** Under a mean, a single workload need only be no slower. */
    private static Row row(Target target, Ratio ratio) {
        Backend subject = target.subject();
        List<String> cells =
                List.of(
                        target.part(),
                        ratio.workload() + (subject == Backend.THALWEG ? "" : ", " + subject),
                        target.figure().unit(),
                        ratio.subject().describe(),
                        ratio.peer().backend().toString(),
                        ratio.peer().describe());
        return target.mean()
                ? judged(cells, ratio.gain(), 1, Double.NaN, true)
                : judged(cells, ratio.gain(), target.floor(), target.goal(), true);
    }

    private static Row meanRow(Target target, List<Ratio> ratios) {
        int all = target.workloads().size();
        List<String> cells =
                List.of(
                        target.part(),
                        "MEAN of %d of %d".formatted(ratios.size(), all),
                        target.figure().unit(),
                        "",
                        ratios.get(0).peer().backend().toString(),
                        "");
        double mean = Ratio.geometricMean(ratios);
        return judged(cells, mean, target.floor(), target.goal(), ratios.size() == all);
    }

    private static Row judged(
            List<String> cells, double gain, double floor, double goal, boolean complete) {
        String verdict;
        if (Double.isNaN(gain)) {
            verdict = "VOID";
        } else if (!complete) {
            verdict = "incomplete";
        } else {
            verdict = gain >= goal ? "goal" : gain >= floor ? "floor" : "BELOW";
        }
        Stream<String> judgement = Stream.of(times(gain), times(floor), times(goal), verdict);
        return new Row(
                Double.isNaN(gain) ? -1 : gain / floor,
                Stream.concat(cells.stream(), judgement).toList());
    }

    static String times(double gain) {
        return Double.isNaN(gain) ? "" : String.format(Locale.ROOT, "%.2fx", gain);
    }

    private static List<String> line(String first, Object second, Stream<String> rest) {
        return Stream.concat(Stream.of(first, second.toString()), rest).toList();
    }

    private static String table(List<String> header, List<List<String>> rows) {
        if (rows.isEmpty()) {
            return "";
        }
        List<List<String>> lines = new ArrayList<>(List.of(header));
        lines.add(header.stream().map(title -> "---").toList());
        lines.addAll(rows);
        List<StringBuilder> text = lines.stream().map(line -> new StringBuilder("|")).toList();
        for (int column = 0; column < header.size(); column++) {
            int width = 0;
            for (List<String> line : lines) {
                width = Math.max(width, line.get(column).length());
            }
            for (int i = 0; i < lines.size(); i++) {
                text.get(i).append((" %-" + width + "s |").formatted(lines.get(i).get(column)));
            }
        }
        return text.stream().collect(Collectors.joining("\n", "", "\n"));
    }
}
