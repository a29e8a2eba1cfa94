package org.thalweg.settings;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.configuration.YamlParserUtils;
import org.apache.flink.core.fs.Path;

/** The syntax of folders. Nothing here touches a file system: the client reads settings too. */
final class Folders {
    static final Syntax<String> LOCAL = new Syntax<>("an absolute local path", Folders::local);

    static final Syntax<List<String>> LOCAL_LIST =
            new Syntax<>(
                    "absolute local paths, as a YAML list or separated by commas",
                    Folders::localList);

    static final Syntax<String> REMOTE =
            new Syntax<>(
                    "a URI, such as s3://bucket/thalweg or file:///mnt/shared", Folders::remote);

    private Folders() {}

    private static String local(String text) {
        String path = text.replaceFirst("(?i)^file:(//(?=/))?", "");
        checkArgument(new File(path).isAbsolute() && !path.startsWith("//"));
        return path;
    }

    private static List<String> localList(String text) {
        // RocksDB's key also separates by colons, and Flink's legacy lists by semicolons.
        List<?> folders =
                text.startsWith("[")
                        ? YamlParserUtils.convertToObject(text, List.class)
                        : Arrays.asList(text.split("[,;]|(?i)(?<!(^|[,;:\\s'\"])file):", -1));
        List<String> paths =
                folders.stream()
                        .map(folder -> TypedValue.unquote(folder.toString()))
                        .filter(folder -> !folder.isEmpty())
                        .map(Folders::local)
                        .distinct()
                        .collect(Collectors.toList());
        checkArgument(!paths.isEmpty());
        return paths;
    }

    private static String remote(String text) {
        checkArgument(new Path(text).toUri().getScheme() != null);
        return text;
    }
}
