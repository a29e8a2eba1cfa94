package org.thalweg.snapshot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import javax.annotation.Nullable;
import org.apache.flink.runtime.state.DirectoryStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.engine.EngineException;
import org.thalweg.snapshot.NativeSnapshot.PlannedFile;
import org.thalweg.snapshot.Snapshots.Origin;

/**
 * The copy of a checkpoint that local recovery starts from. It only saves time, so a checkpoint
 * goes on without it. Once reported, it is Flink's to delete.
 */
final class LocalBackup {
    private static final Logger LOG = LoggerFactory.getLogger(LocalBackup.class);

    private final LocalRecoveryConfig config;
    private final long checkpointId;
    @Nullable private Path folder;

    LocalBackup(LocalRecoveryConfig config, long checkpointId) {
        this.config = config;
        this.checkpointId = checkpointId;
    }

    @Nullable
    KeyedStateHandle write(
            Origin origin,
            NativeSnapshot snapshot,
            List<PlannedFile> files,
            byte[] metaStream,
            List<HandleAndLocalPath> shared) {
        // Every keyed operator of the task writes into the checkpoint's directory.
        Path folder =
                config.getLocalStateDirectoryProvider()
                        .orElseThrow(LocalRecoveryConfig.localRecoveryNotEnabled())
                        .subtaskSpecificCheckpointDirectory(checkpointId)
                        .toPath()
                        .resolve("thalweg-" + UUID.randomUUID());
        this.folder = folder;
        try {
            Files.createDirectories(folder);
            for (PlannedFile file : files) {
                if (!snapshot.link(file.id, folder)) {
                    LOG.debug("Checkpoint {} has remote files, so no local copy.", checkpointId);
                    discard();
                    return null;
                }
            }
            DirectoryStateHandle directory = DirectoryStateHandle.forPathWithSize(folder);
            Path meta = Files.write(folder.resolve("meta"), metaStream);
            return new IncrementalLocalKeyedStateHandle(
                    origin.backend,
                    checkpointId,
                    directory,
                    origin.keyGroups,
                    new FileStateHandle(
                            org.apache.flink.core.fs.Path.fromLocalFile(meta.toFile()),
                            metaStream.length),
                    shared);
        } catch (IOException | EngineException e) {
            LOG.warn("Checkpoint {} goes on without a local copy in {}.", checkpointId, folder, e);
            discard();
            return null;
        }
    }

    void discard() {
        if (folder != null) {
            FileUtils.deleteDirectoryQuietly(folder.toFile());
        }
    }
}
