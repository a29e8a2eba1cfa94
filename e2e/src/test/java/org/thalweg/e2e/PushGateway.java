package org.thalweg.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Receives what Flink's Prometheus reporter pushes. Its other form, which is scraped, gives the
 * same text, but listens on every interface and has no setting for that.
 */
final class PushGateway implements AutoCloseable {
    private final HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final Map<URI, String> latestOfEachProcess = new ConcurrentHashMap<>();

    /** Starts the server, and makes {@code flink} report to it. */
    PushGateway(Installation flink) throws IOException {
        String reporter = "metrics.reporter.prometheus.";
        flink.set(
                        reporter + "factory.class",
                        "org.apache.flink.metrics.prometheus.PrometheusPushGatewayReporterFactory")
                .set(reporter + "hostUrl", new Loopback(server.getAddress().getPort()).url())
                .set(reporter + "interval", "1s");
        server.createContext("/metrics", this::receive);
        server.start();
    }

    /** The latest values of a metric, by their labels. */
    Map<String, Double> samples(String name) {
        return latestOfEachProcess.values().stream()
                .flatMap(String::lines)
                .filter(line -> line.startsWith(name + "{"))
                .collect(
                        toMap(
                                line -> line.substring(name.length(), line.lastIndexOf(' ')),
                                line -> Double.valueOf(line.substring(line.lastIndexOf(' ')))));
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void receive(HttpExchange push) throws IOException {
        try (push) {
            String text = new String(push.getRequestBody().readAllBytes(), UTF_8);
            latestOfEachProcess.put(push.getRequestURI(), text);
            push.sendResponseHeaders(HttpURLConnection.HTTP_ACCEPTED, -1);
        }
    }
}
