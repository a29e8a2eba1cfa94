package org.thalweg.bench.direct;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.DefaultPluginManager;
import org.apache.flink.core.plugin.PluginDescriptor;
import org.thalweg.bench.harness.Setup;

/** SeaweedFS on 127.0.0.1. {@code make bench-s3} fetches it, and Flink's plugin for S3. */
final class S3Server implements Closeable {
    private static final String PLUGIN_PROPERTY = "bench.s3-plugin";

    private final Process script;
    final Client client;

    /** What a JVM needs to reach the server. */
    record Client(URL plugin, Map<String, String> settings) implements Serializable {
        /** Loads the plugin as a TaskManager does, and sends the setup's checkpoints there. */
        void connect(Setup setup) {
            System.setProperty("aws.java.v1.disableDeprecationAnnouncement", "true");
            settings.forEach(setup.config()::setString);
            setup.config().set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, "s3://state/bench");
            FileSystem.initialize(
                    setup.config(),
                    new DefaultPluginManager(
                            List.of(new PluginDescriptor("s3", new URL[] {plugin}, new String[0])),
                            CoreOptions.getPluginParentFirstLoaderPatterns(setup.config())));
        }
    }

    S3Server(Setup lasting) throws IOException {
        String plugin = System.getProperty(PLUGIN_PROPERTY);
        if (plugin == null) {
            throw new IOException("This workload needs an S3 server. Run it with make bench-s3.");
        }
        script =
                new ProcessBuilder("scripts/s3-server", lasting.folder().getPath())
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start();
        Map<String, String> settings =
                script.inputReader(UTF_8)
                        .lines()
                        .takeWhile(line -> !line.isEmpty())
                        .map(line -> line.split("=", 2))
                        .collect(toMap(sides -> sides[0], sides -> sides[1]));
        if (settings.isEmpty()) {
            throw new IOException("The S3 server did not start.");
        }
        client = new Client(Path.of(plugin).toUri().toURL(), settings);
    }

    @Override
    public void close() throws IOException {
        script.getOutputStream().close();
        script.onExit().join();
    }
}
