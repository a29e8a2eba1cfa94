package org.thalweg;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.engine.Budget;
import org.thalweg.engine.BudgetLease;
import org.thalweg.engine.LocalFolder;
import org.thalweg.engine.NativeLibrary;
import org.thalweg.engine.Pins;
import org.thalweg.engine.Session;
import org.thalweg.engine.Store;
import org.thalweg.metrics.StoreMetrics;
import org.thalweg.remote.RemoteStorage;
import org.thalweg.settings.ThalwegSettings;
import org.thalweg.state.StateRegistry;

/** What one keyed backend holds outside the heap. It is freed in reverse order of acquisition. */
final class BackendResources implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackendResources.class);

    private final Deque<AutoCloseable> acquired = new ArrayDeque<>();

    final Budget budget;
    final LocalFolder folder;
    final RemoteStorage remote;
    final Store store;
    final Session session;

    /** PyFlink serves states on its own threads while the task thread works on the timers. */
    final Session timerSession;

    final Pins pins;
    final StateRegistry registry;

    /** Closing it ends the store's waits and I/O, and its running snapshots. */
    final CloseableRegistry cancellation;

    /** Opens an empty store. If that fails, nothing is left. */
    BackendResources(KeyedStateBackendParameters<?> parameters, ThalwegSettings settings)
            throws Exception {
        Environment task = parameters.getEnv();
        Path temporary = task.getTaskManagerInfo().getTmpWorkingDirectory().toPath();
        List<Path> roots =
                settings.localFolders().stream().map(Paths::get).collect(Collectors.toList());
        loadLibrary(settings, temporary, roots);
        try {
            double fraction = parameters.getManagedMemoryFraction();
            budget = own(BudgetLease.take(settings, task, fraction)).getResourceHandle();
            folder = own(claimFolder(parameters, temporary, roots));
            remote =
                    own(
                            settings.tiering()
                                    ? RemoteStorage.open(
                                            parameters, settings.remoteFolder().orElse(null))
                                    : RemoteStorage.withoutFolder());
            store =
                    own(
                            Store.open(
                                    budget,
                                    remote,
                                    folder.files(),
                                    parameters.getOperatorIdentifier(),
                                    settings.engineOptions(),
                                    settings.backgroundThreads(),
                                    parameters.getKeyGroupRange(),
                                    parameters.getTtlTimeProvider()));
            session = own(store.openSession());
            timerSession = own(store.openSession());
            pins = own(new Pins());
            registry = new StateRegistry(store);
            cancellation = own(new CloseableRegistry());
            cancellation.registerCloseable(remote::cancel);
            cancellation.registerCloseable(store::cancel);
        } catch (Throwable failure) {
            close();
            throw failure;
        }
    }

    private static void loadLibrary(ThalwegSettings settings, Path temporary, List<Path> roots) {
        List<Path> folders = new ArrayList<>();
        settings.nativeLibraryFolder().map(Paths::get).ifPresent(folders::add);
        folders.add(temporary);
        folders.addAll(roots);
        NativeLibrary.load(folders);
    }

    private static LocalFolder claimFolder(
            KeyedStateBackendParameters<?> parameters, Path temporary, List<Path> roots)
            throws IOException {
        String owner = parameters.getJobID() + "-" + parameters.getOperatorIdentifier();
        if (roots.isEmpty()) {
            LocalFolder.removeAbandonedBeside(temporary);
            return LocalFolder.claim(Collections.singletonList(temporary), owner);
        }
        roots.forEach(LocalFolder::removeAbandoned);
        return LocalFolder.claim(roots, owner);
    }

    /** Flink accepts each metric only once, so this waits until the restore has succeeded. */
    void reportMetrics(KeyedStateBackendParameters<?> parameters, ThalwegSettings settings) {
        StoreMetrics metrics =
                own(
                        StoreMetrics.register(
                                parameters.getMetricGroup(),
                                settings,
                                store::counters,
                                budget::usage,
                                budget.limitBytes()));
        registry.subscribe(
                state -> {
                    int id = state.id();
                    metrics.addState(state.name(), () -> store.stateCounters(id));
                });
    }

    /** Lets go of what the job no longer uses, so that a snapshot need not keep it. */
    void releaseUnused() {
        pins.releaseAbandoned();
        session.trim();
        timerSession.trim();
    }

    private <T extends AutoCloseable> T own(T resource) {
        acquired.push(resource);
        return resource;
    }

    @Override
    public synchronized void close() {
        while (!acquired.isEmpty()) {
            try {
                acquired.pop().close();
            } catch (Exception e) {
                LOG.warn("Could not free a part of the state backend.", e);
            }
        }
    }
}
