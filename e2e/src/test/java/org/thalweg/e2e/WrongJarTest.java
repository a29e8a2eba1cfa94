package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A jar that was built for another Flink says so, before anything fails to link. */
@Tag("soak")
class WrongJarTest {
    static Stream<Path> otherJars() throws IOException {
        return Folders.filesUnder(Build.THALWEG_JAR.getParent()).stream()
                .filter(file -> file.toString().endsWith(".jar"))
                .filter(jar -> !jar.equals(Build.THALWEG_JAR));
    }

    @ParameterizedTest
    @MethodSource("otherJars")
    void isRefusedByTheClusterAndByTheTool(Path jar) throws Exception {
        String refusal = "but this is Flink " + Build.FLINK_VERSION.replaceFirst("\\d+$", " Use");
        Installation flink =
                Installation.stock("wrong-jar")
                        .add("lib", jar)
                        .set("state.backend.type", "thalweg");

        assertThat(flink.tool(2, "verify", flink.home.toString())).contains(refusal);
        try (Cluster jobManagerAlone = Cluster.start(flink, 0, List.of())) {
            String job = Build.FOLDER.resolve("WordCount.jar").toString();
            assertThat(flink.run(List.of("bin/flink", "run", job), 1)).contains(refusal);
        }
    }
}
