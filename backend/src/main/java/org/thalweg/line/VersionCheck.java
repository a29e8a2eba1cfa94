package org.thalweg.line;

import java.util.Arrays;
import org.apache.flink.FlinkVersion;
import org.apache.flink.configuration.IllegalConfigurationException;

/** Flink's state interfaces change between minor versions, and would fail to link later on. */
public final class VersionCheck {
    private VersionCheck() {}

    /** Throws unless this jar serves the Flink on the class path. */
    public static void run() {
        run(FlinkVersion.current().toString());
    }

    static void run(String version) {
        if (!Arrays.asList(Served.VERSIONS).contains(version)) {
            throw new IllegalConfigurationException(
                    "This Thalweg jar is for Flink %s, but this is Flink %s. Use the jar that is"
                            + " built for your Flink; Thalweg's README lists the versions.",
                    String.join(", ", Served.VERSIONS), version);
        }
    }
}
