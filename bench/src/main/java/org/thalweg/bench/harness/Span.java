package org.thalweg.bench.harness;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What the whole process uses between two moments. Memory and I/O are known on Linux only. */
public final class Span {
    private static final Path IO = Path.of("/proc/self/io");
    private static final Path STATUS = Path.of("/proc/self/status");
    private static final long QUIET_MILLIS = 100;

    private final Map<String, Long> ioAtStart = counters(IO);
    private final long cpuNanosAtStart = cpuNanos();
    private final long nanosAtStart = System.nanoTime();

    /** Starts now. */
    public Span() throws IOException {}

    /** Waits, for a minute at most, until background work such as compaction has ended. */
    public static void awaitQuiet() throws InterruptedException {
        for (long waited = 0; waited < 60_000; waited += QUIET_MILLIS) {
            long before = cpuNanos();
            Thread.sleep(QUIET_MILLIS);
            if (cpuNanos() - before <= TimeUnit.MILLISECONDS.toNanos(QUIET_MILLIS) / 10) {
                return;
            }
        }
    }

    public double wallSeconds() {
        return (System.nanoTime() - nanosAtStart) / 1e9;
    }

    /**
     * The figures so far. Uploads go to a local folder, so they are taken off the bytes written.
     */
    public Map<Figure, Double> figures(long uploadedBytes) throws IOException {
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        figures.put(Figure.WALL_SECONDS, wallSeconds());
        figures.put(Figure.CPU_SECONDS, (cpuNanos() - cpuNanosAtStart) / 1e9);
        figures.put(Figure.UPLOADED_BYTES, (double) uploadedBytes);
        if (!ioAtStart.isEmpty()) {
            figures.put(Figure.READ_BYTES, ioSinceStart("rchar"));
            figures.put(Figure.WRITTEN_BYTES, Math.max(0, ioSinceStart("wchar") - uploadedBytes));
            figures.put(
                    Figure.PEAK_RESIDENT_BYTES,
                    counters(STATUS).getOrDefault("VmHWM", 0L) * 1024.0);
        }
        return figures;
    }

    /** The same, and each cost per operation. */
    public Map<Figure, Double> figures(long uploadedBytes, long operations) throws IOException {
        Map<Figure, Double> totals = figures(uploadedBytes);
        Map<Figure, Double> figures = new EnumMap<>(totals);
        totals.forEach(
                (figure, total) -> {
                    double each = total / operations;
                    switch (figure) {
                        case CPU_SECONDS ->
                                figures.put(Figure.CPU_MICROS_PER_OPERATION, each * 1e6);
                        case READ_BYTES -> figures.put(Figure.READ_BYTES_PER_OPERATION, each);
                        case WRITTEN_BYTES -> figures.put(Figure.WRITTEN_BYTES_PER_OPERATION, each);
                        default -> {}
                    }
                });
        if (!ioAtStart.isEmpty()) {
            figures.put(Figure.READS_PER_OPERATION, ioSinceStart("syscr") / operations);
        }
        return figures;
    }

    private double ioSinceStart(String name) throws IOException {
        return (double) (counters(IO).getOrDefault(name, 0L) - ioAtStart.getOrDefault(name, 0L));
    }

    private static long cpuNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    private static Map<String, Long> counters(Path file) throws IOException {
        Map<String, Long> counters = new HashMap<>();
        if (Files.exists(file)) {
            for (String line : Files.readAllLines(file)) {
                String[] words = line.split(":?\\s+", 3);
                if (words.length > 1 && words[1].matches("\\d{1,15}")) {
                    counters.put(words[0], Long.parseLong(words[1]));
                }
            }
        }
        return counters;
    }
}
