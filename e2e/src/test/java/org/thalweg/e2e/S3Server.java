package org.thalweg.e2e;

import static org.thalweg.e2e.Patience.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** SeaweedFS on 127.0.0.1 with one bucket. Tests look into it through its filer, not S3. */
final class S3Server implements AutoCloseable {
    static final String BUCKET = "s3://state";

    private static final String BUCKET_FOLDER = "/buckets/state";
    private static final String ACCESS_KEY = "test-access-key";
    private static final String SECRET_KEY = "test-secret-key";

    private final Loopback s3 = Loopback.free();
    private final Loopback filer = Loopback.free();
    private final Process process;

    S3Server(Path folder) throws IOException {
        Files.createDirectories(folder);
        Files.writeString(
                folder.resolve("identities.json"),
                """
                {"identities": [{"name": "flink", "actions": ["Admin", "Read", "List", "Write"],
                  "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
                """
                        .formatted(ACCESS_KEY, SECRET_KEY));
        List<String> command =
                new ArrayList<>(
                        List.of(
                                Build.WEED.toString(),
                                "-logtostderr",
                                "server",
                                "-dir=" + folder,
                                "-ip=" + Loopback.HOST,
                                "-ip.bind=" + Loopback.HOST,
                                "-master.telemetry=false",
                                "-master.peers=none",
                                "-master.volumeSizeLimitMB=1024",
                                "-volume.max=32",
                                "-filer.port=" + filer.port(),
                                "-filer.localSocket=filer.sock",
                                "-s3",
                                "-s3.port=" + s3.port(),
                                "-s3.port.iceberg=0",
                                "-s3.localSocket=s3.sock",
                                "-s3.config=identities.json"));
        for (String port :
                "master.port master.port.grpc volume.port volume.port.grpc filer.port.grpc s3.port.grpc"
                        .split(" ", -1)) {
            command.add("-" + port + "=" + Loopback.free().port());
        }
        process =
                new ProcessBuilder(command)
                        .directory(folder.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(folder.resolve("server.log").toFile())
                        .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    /** Waits for the server, creates the bucket, and points Flink's S3 plugin at it. */
    void connect(Installation flink) throws IOException {
        await("the bucket").until(() -> filer.send("POST", BUCKET_FOLDER + "/") != null);
        await("the S3 endpoint").until(() -> s3.send("GET", "/status") != null);
        flink.add("plugins/s3", Build.FOLDER.resolve("flink-s3-fs-hadoop.jar"))
                .set("s3.endpoint", s3.url())
                .set("s3.path.style.access", true)
                .set("s3.access-key", ACCESS_KEY)
                .set("s3.secret-key", SECRET_KEY)
                .set(
                        "s3.aws.credentials.provider",
                        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
    }

    /** The size of each object in the bucket, by its address. */
    Map<String, Long> objects() throws IOException, InterruptedException {
        Map<String, Long> objects = new TreeMap<>();
        collect(BUCKET_FOLDER, objects);
        return objects;
    }

    String read(String address) throws IOException, InterruptedException {
        return filer.send("GET", address.replace(BUCKET, BUCKET_FOLDER));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private void collect(String folder, Map<String, Long> objects)
            throws IOException, InterruptedException {
        for (JsonNode entry : filer.json(folder + "/?limit=100000").path("Entries")) {
            String path = entry.path("FullPath").asText();
            boolean isFolder = (entry.path("Mode").asLong() & 1L << 31) != 0;
            if (isFolder) {
                collect(path, objects);
            } else {
                objects.put(path.replace(BUCKET_FOLDER, BUCKET), entry.path("FileSize").asLong());
            }
        }
    }
}
