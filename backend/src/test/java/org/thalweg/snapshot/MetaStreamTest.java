package org.thalweg.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.Test;

class MetaStreamTest {
    private final byte[] sound = new MetaStream(7, new byte[] {1, 2}, new byte[] {3}).toBytes();

    @Test
    void hasTheDocumentedLayout() throws IOException {
        assertThat(sound)
                .startsWith('T', 'H', 'W', 'G', 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 7)
                .containsSequence(0, 0, 0, 2, 1, 2, 0, 0, 0, 1, 3)
                .hasSize(31);

        MetaStream read = MetaStream.read(handle(sound));
        assertThat(read.generation()).isEqualTo(7);
        assertThat(read.serializers()).containsExactly(1, 2);
        assertThat(read.manifest()).containsExactly(3);
    }

    @Test
    void anyFlippedBitOrLostEndIsFoundAndNamed() throws IOException {
        for (int bit = 0; bit < sound.length * Byte.SIZE; bit++) {
            byte[] flipped = sound.clone();
            flipped[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            assertDamaged(flipped);
            assertDamaged(Arrays.copyOf(sound, bit / Byte.SIZE));
        }
    }

    @Test
    void aNewerFormatIsRefusedByName() {
        ByteBuffer newer = ByteBuffer.wrap(sound).putInt(4, 2);
        CRC32 crc = new CRC32();
        crc.update(sound, 0, sound.length - 4);
        newer.putInt(sound.length - 4, (int) crc.getValue());

        assertThatThrownBy(() -> MetaStream.read(handle(sound)))
                .hasMessageContainingAll(
                        "has format version 2", "up to version 1", "canonical savepoint")
                .hasMessageNotContaining("damaged");
    }

    private static void assertDamaged(byte[] stream) throws IOException {
        assertThat(MetaStream.isThalweg(handle(stream))).isTrue();
        assertThatThrownBy(() -> MetaStream.read(handle(stream)))
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll("chk-1/meta", "is damaged");
    }

    private static StreamStateHandle handle(byte[] stream) {
        return new ByteStreamStateHandle("chk-1/meta", stream);
    }
}
