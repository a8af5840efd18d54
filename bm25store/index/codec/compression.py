"""zstd for blocks of documents, with a dictionary trained on each pack's own."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    import zstandard

BUILD_LEVEL = 1
MERGE_LEVEL = 3
SAMPLE_BYTES = 512 << 10  # a dictionary is an eighth of its sample
# Compacting takes several times as long, for documents a fifth smaller.
THOROUGH_LEVEL = 7
THOROUGH_SAMPLE_BYTES = 4 << 20
# A dictionary pays for itself only if the pack holds many times its size.
_LEAST_WORTH_TRAINING = 256 << 10
# Compressing many pieces in one call sets up a new context, which costs more than this many bytes.
_LEAST_WORTH_ONE_CALL = 64 << 10

# Idle ones with no dictionary, by level. Making one takes longer than a small commit's use of it.
_plain_compressors: dict[int, zstandard.ZstdCompressor] = {}


def sample_stride(total_bytes: int, sample_bytes: int) -> int:
    """Train on every so-manyth piece of a pack; 0 if it is too small for a dictionary."""
    return 0 if total_bytes < _LEAST_WORTH_TRAINING else max(total_bytes // sample_bytes, 8)


def train(samples: list[bytes], level: int) -> bytes:
    """It holds verbatim text, so a new pack never reuses one: that would outlive deletion."""
    import zstandard

    samples = [sample[:4096] for sample in samples]
    size = min(sum(map(len, samples)), THOROUGH_SAMPLE_BYTES) // 8
    try:
        trained = zstandard.train_dictionary(
            size, list(samples), k=256, d=8, f=18, steps=1, accel=2, split_point=1.0, level=level
        )
    except zstandard.ZstdError:  # too few samples
        return b""
    return trained.as_bytes()


def compress(data: memoryview, pieces: bytes, dictionary: bytes, level: int) -> list[bytes]:
    """Compress each piece, a u64 offset and a u64 size. Much data goes without the GIL."""
    import zstandard

    plain = None if dictionary else _plain_compressors.pop(level, None)
    compressor = plain or _compressor(dictionary, level)
    segments = zstandard.BufferWithSegments(data, pieces)
    if len(data) < _LEAST_WORTH_ONE_CALL:
        frames = [compressor.compress(segments[n].tobytes()) for n in range(len(segments))]
    else:
        threads = -1 if level == THOROUGH_LEVEL else 0
        joined = compressor.multi_compress_to_buffer(segments, threads=threads)
        frames = [joined[n].tobytes() for n in range(len(joined))]
    if not dictionary:
        _plain_compressors[level] = compressor
    return frames


def _compressor(dictionary: bytes, level: int) -> zstandard.ZstdCompressor:
    import zstandard

    parameters = zstandard.ZstdCompressionParameters.from_level(
        level,
        source_size=2048,
        dict_size=len(dictionary),
        format=zstandard.FORMAT_ZSTD1_MAGICLESS,
        write_dict_id=False,
    )
    return zstandard.ZstdCompressor(
        compression_params=parameters, dict_data=_dictionary(dictionary)
    )


def decompressor(dictionary: bytes) -> Callable[[bytes], bytes]:
    """It serves one thread at a time."""
    import zstandard

    frames = zstandard.FORMAT_ZSTD1_MAGICLESS
    return zstandard.ZstdDecompressor(_dictionary(dictionary), format=frames).decompress


def _dictionary(data: bytes) -> zstandard.ZstdCompressionDict | None:
    import zstandard

    return zstandard.ZstdCompressionDict(data) if data else None
