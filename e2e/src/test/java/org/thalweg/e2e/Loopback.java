package org.thalweg.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

/** A port on 127.0.0.1 that was free when chosen, and HTTP calls to the server put there. */
record Loopback(int port) {
    static final String HOST = "127.0.0.1";

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final ObjectMapper JSON = new ObjectMapper();

    static Loopback free() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            return new Loopback(socket.getLocalPort());
        }
    }

    String url() {
        return "http://" + HOST + ":" + port;
    }

    JsonNode json(String path) throws IOException, InterruptedException {
        return JSON.readTree(send("GET", path));
    }

    String send(String method, String path) throws IOException, InterruptedException {
        HttpRequest request =
                HttpRequest.newBuilder(URI.create(url() + path))
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .header("Accept", "application/json")
                        .timeout(Duration.ofMinutes(1))
                        .build();
        HttpResponse<String> response =
                HTTP.send(request, HttpResponse.BodyHandlers.ofString(StandardCharsets.UTF_8));
        if (response.statusCode() >= 300) {
            throw new IOException(request + " gave " + response + ": " + response.body());
        }
        return response.body();
    }
}
