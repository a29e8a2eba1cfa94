package org.thalweg.bench.direct;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;

/** Keeps a folder's files out of the page cache. Java has no posix_fadvise, so Python calls it. */
final class PageCache {
    private PageCache() {}

    static void without(File folder, Driver.Work work) throws Exception {
        String script;
        try (InputStream text = PageCache.class.getResourceAsStream("drop_page_cache.py")) {
            script = new String(text.readAllBytes(), UTF_8);
        }
        Process dropper =
                new ProcessBuilder("python3", "-c", script, folder.getPath())
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start();
        try {
            dropper.getInputStream().read();
            work.run();
            if (!dropper.isAlive()) {
                throw new IOException("The script that drops the page cache ended early");
            }
        } finally {
            dropper.destroy();
        }
    }
}
