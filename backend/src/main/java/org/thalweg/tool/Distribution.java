package org.thalweg.tool;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collection;
import java.util.Collections;
import java.util.Optional;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.DefaultPluginManager;
import org.apache.flink.core.plugin.DirectoryBasedPluginFinder;
import org.apache.flink.core.plugin.PluginDescriptor;
import org.thalweg.ThalwegOptions;
import org.thalweg.engine.NativeLibrary;
import org.thalweg.line.VersionCheck;

/** Does for the tool what Flink's start scripts do for a cluster: configuration and plugins. */
final class Distribution {
    private Distribution() {}

    static void start(Configuration overrides) throws WrongCall {
        try {
            VersionCheck.run();
            Optional<Path> conf = folder(ConfigConstants.ENV_FLINK_CONF_DIR, "conf");
            Configuration config =
                    conf.isPresent()
                            ? GlobalConfiguration.loadConfiguration(
                                    conf.get().toString(), overrides)
                            : overrides;
            Optional<Path> plugins = folder(ConfigConstants.ENV_FLINK_PLUGINS_DIR, "plugins");
            Collection<PluginDescriptor> found =
                    plugins.isPresent()
                            ? new DirectoryBasedPluginFinder(plugins.get()).findPlugins()
                            : Collections.emptyList();
            FileSystem.initialize(
                    config,
                    new DefaultPluginManager(
                            found, CoreOptions.getPluginParentFirstLoaderPatterns(config)));

            Optional<String> libraryFolder = config.getOptional(ThalwegOptions.NATIVE_LIBRARY_DIR);
            NativeLibrary.load(
                    libraryFolder
                            .map(folder -> Collections.singletonList(Paths.get(folder)))
                            .orElse(Collections.emptyList()));
        } catch (IOException | URISyntaxException | RuntimeException e) {
            throw new WrongCall("Cannot start: " + Reason.of(e));
        }
    }

    /**
     * FLINK_HOME is often a shell variable that was never exported, so Flink's jar is the guide.
     */
    private static Optional<Path> folder(String variable, String name) throws URISyntaxException {
        String chosen = System.getenv(variable);
        if (chosen != null) {
            return Optional.of(Paths.get(chosen));
        }
        Path flinkJar =
                Paths.get(
                        FileSystem.class
                                .getProtectionDomain()
                                .getCodeSource()
                                .getLocation()
                                .toURI());
        return Optional.ofNullable(flinkJar.getParent())
                .map(lib -> lib.resolveSibling(name))
                .filter(Files::isDirectory);
    }
}
