package org.thalweg.bench.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.text.StringEscapeUtils;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Results;

/** Draws the headline queries as bars of throughput, with default RocksDB's as the unit. */
public final class Chart {
    private static final int WIDTH = 760;
    private static final int HEIGHT = 380;
    private static final int LEFT = 48;
    private static final int RIGHT = WIDTH - 16;
    private static final int TOP = 96;
    private static final int BASELINE = HEIGHT - 40;
    private static final int BAR_WIDTH = 20;
    private static final String INK = "#24292f";
    private static final String FAINT_INK = "#57606a";

    /** One backend's bars, by query. */
    private record Bars(String label, String colour, Map<String, Double> gains) {}

    private final StringBuilder svg = new StringBuilder();
    private final List<Bars> series = new ArrayList<>();
    private final List<String> groups = new ArrayList<>();

    private Chart() {}

    /** Empty unless Thalweg and default RocksDB gave equal answers on some headline queries. */
    public static Optional<String> of(Results results, String conditions) {
        Chart chart = new Chart();
        chart.add("RocksDB", "#c6cbd1", Backend.ROCKSDB, results, conditions);
        chart.add("RocksDB, tuned", "#7d8590", Backend.ROCKSDB_TUNED, results, conditions);
        chart.groups.addAll(
                chart.add("Thalweg", "#0b7bc1", Backend.THALWEG, results, conditions).keySet());
        return chart.groups.isEmpty() ? Optional.empty() : Optional.of(chart.draw(conditions));
    }

    private Map<String, Double> add(
            String label, String colour, Backend backend, Results results, String conditions) {
        Target target = Targets.HEADLINE.by(backend);
        List<Ratio> ratios = Ratio.of(target, results, conditions);
        Map<String, Double> gains = new LinkedHashMap<>();
        ratios.stream().filter(Ratio::valid).forEach(r -> gains.put(r.workload(), r.gain()));
        if (gains.size() == target.workloads().size()) {
            gains.put("geo. mean", Ratio.geometricMean(ratios));
        }
        if (!gains.isEmpty()) {
            series.add(new Bars(label, colour, gains));
        }
        return gains;
    }

    private String draw(String conditions) {
        put(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%1$d'"
                        + " height='%2$d' font-family='Helvetica, Arial, sans-serif'>",
                WIDTH, HEIGHT);
        box(0, 0, WIDTH, HEIGHT, "#ffffff");
        text(16, 28, 17, "start", INK, "Nexmark: events per CPU-second, against default RocksDB");
        text(16, 48, 12, "start", FAINT_INK, conditions + ". Higher is better.");
        for (int i = 0; i < series.size(); i++) {
            box(16 + 130 * i, 60, 12, 12, series.get(i).colour());
            text(34 + 130 * i, 71, 12, "start", INK, series.get(i).label());
        }

        double highest =
                series.stream()
                        .flatMap(bars -> bars.gains().values().stream())
                        .reduce(1.0, Math::max);
        int step = (int) Math.ceil(highest / 8);
        int top = (int) Math.ceil(highest / step) * step;
        double pixelsPerUnit = (double) (BASELINE - TOP) / top;
        for (int tick = 0; tick <= top; tick += step) {
            double y = BASELINE - tick * pixelsPerUnit;
            box(LEFT, y, RIGHT - LEFT, 1, "#e6e9ec");
            text(LEFT - 8, y + 4, 12, "end", FAINT_INK, tick + "x");
        }
        for (int group = 0; group < groups.size(); group++) {
            double centre = LEFT + (group + 0.5) * (RIGHT - LEFT) / groups.size();
            drawGroup(groups.get(group), centre, pixelsPerUnit);
        }
        return svg.append("</svg>\n").toString();
    }

    private void drawGroup(String group, double centre, double pixelsPerUnit) {
        text(centre, BASELINE + 20, 13, "middle", INK, group);
        for (int i = 0; i < series.size(); i++) {
            Double gain = series.get(i).gains().get(group);
            if (gain != null) {
                double x = centre + (i - series.size() / 2.0) * BAR_WIDTH;
                double height = gain * pixelsPerUnit;
                box(x + 1, BASELINE - height, BAR_WIDTH - 2, height, series.get(i).colour());
                if (i == series.size() - 1) {
                    String label = String.format(Locale.ROOT, "%.1fx", gain);
                    text(x + BAR_WIDTH / 2.0, BASELINE - height - 5, 13, "middle", INK, label);
                }
            }
        }
    }

    private void box(double x, double y, double width, double height, String colour) {
        put(
                "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>",
                x, y, width, height, colour);
    }

    private void text(double x, double y, int size, String anchor, String colour, String words) {
        put(
                "<text x='%.1f' y='%.1f' font-size='%d' text-anchor='%s' fill='%s'>%s</text>",
                x, y, size, anchor, colour, StringEscapeUtils.escapeXml11(words));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void put(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
