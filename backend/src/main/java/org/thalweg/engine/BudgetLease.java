package org.thalweg.engine;

import java.util.UUID;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.memory.OpaqueMemoryResource;
import org.apache.flink.runtime.memory.SharedResources;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.settings.ThalwegSettings;

/** Finds the {@link Budget} that a store shares with others. The last lease to close frees it. */
public final class BudgetLease {
    private static final Logger LOG = LoggerFactory.getLogger(BudgetLease.class);

    /** A job that brings its own jar has its own library, which cannot use another's budget. */
    private static final String RESOURCE_ID = "thalweg-" + UUID.randomUUID();

    private BudgetLease() {}

    public static OpaqueMemoryResource<Budget> take(
            ThalwegSettings settings, Environment environment, double managedFraction)
            throws Exception {
        long bytes = settings.memoryBytes();
        switch (settings.memoryMode()) {
            case MANAGED:
                return managed(environment.getMemoryManager(), managedFraction, bytes);
            case FIXED_PER_SLOT:
                return perSlot(environment.getMemoryManager(), bytes);
            case FIXED_PER_TASK_MANAGER:
                return perTaskManager(environment.getSharedResources(), bytes);
            default:
                Budget own = Budget.of(bytes);
                return new OpaqueMemoryResource<>(own, bytes, own::close);
        }
    }

    private static OpaqueMemoryResource<Budget> managed(
            MemoryManager memory, double fraction, long fallbackBytes) throws Exception {
        if (fraction > 0 && memory.computeMemorySize(fraction) > 0) {
            return memory.getSharedMemoryResourceForManagedMemory(
                    RESOURCE_ID + "-managed", Budget::of, fraction);
        }
        LOG.warn(
                "The slot has no managed memory for state, so Thalweg takes {} bytes outside it.",
                fallbackBytes);
        return perSlot(memory, fallbackBytes);
    }

    private static OpaqueMemoryResource<Budget> perSlot(MemoryManager memory, long bytes)
            throws Exception {
        return memory.getExternalSharedMemoryResource(RESOURCE_ID, Budget::of, bytes);
    }

    private static OpaqueMemoryResource<Budget> perTaskManager(SharedResources shared, long bytes)
            throws Exception {
        Object holder = new Object();
        SharedResources.ResourceAndSize<Budget> budget =
                shared.getOrAllocateSharedResource(RESOURCE_ID, holder, Budget::of, bytes);
        return new OpaqueMemoryResource<>(
                budget.resourceHandle(),
                budget.size(),
                () -> shared.release(RESOURCE_ID, holder, size -> {}));
    }
}
