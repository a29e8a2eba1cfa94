package org.thalweg.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** SeaweedFS on 127.0.0.1 with one bucket. Tests look into it through its filer, not S3. */
final class S3Server implements AutoCloseable {
    static final String BUCKET = "s3://state";

    private static final String BUCKET_FOLDER = "/buckets/state";

    private final Process script;
    private final Loopback filer;

    /** Starts the server, and points Flink's S3 plugin at it. */
    S3Server(Installation flink) throws IOException {
        script =
                new ProcessBuilder("../scripts/s3-server", flink.home.resolve("s3").toString())
                        .start();
        Map<String, String> settings =
                script.inputReader(UTF_8)
                        .lines()
                        .takeWhile(line -> !line.isEmpty())
                        .map(line -> line.split("=", 2))
                        .collect(toMap(sides -> sides[0], sides -> sides[1]));
        if (settings.isEmpty()) {
            throw new IOException(new String(script.getErrorStream().readAllBytes(), UTF_8));
        }
        filer = new Loopback(Integer.parseInt(settings.remove("filer.port")));
        flink.add("plugins/s3", Build.FOLDER.resolve("flink-s3-fs-hadoop.jar"));
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            flink.set(setting.getKey(), setting.getValue());
        }
    }

    /** The address of each object in the bucket. */
    Set<String> objects() throws IOException, InterruptedException {
        Set<String> objects = new TreeSet<>();
        collect(BUCKET_FOLDER, objects);
        return objects;
    }

    String read(String address) throws IOException, InterruptedException {
        return filer.send("GET", address.replace(BUCKET, BUCKET_FOLDER));
    }

    @Override
    public void close() throws IOException {
        script.getOutputStream().close();
        script.onExit().join();
    }

    private void collect(String folder, Set<String> objects)
            throws IOException, InterruptedException {
        for (JsonNode entry : filer.json(folder + "/?limit=100000").path("Entries")) {
            String path = entry.path("FullPath").asText();
            boolean isFolder = (entry.path("Mode").asLong() & 1L << 31) != 0;
            if (isFolder) {
                collect(path, objects);
            } else {
                objects.add(path.replace(BUCKET_FOLDER, BUCKET));
            }
        }
    }
}
