"""Making and reading dataset files with nothing but the standard library."""

import io
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def jpeg(text="", channels=3, progressive=False, size=(8, 8)):
    """A mid-grey JPEG that `text` makes unique. Its blocks are all zero, each code one bit."""
    ids = range(1, channels + 1)
    blocks = channels * -(-size[0] // 8) * -(-size[1] // 8)
    frame = struct.pack(">BHHB", 8, size[1], size[0], channels)
    frame += b"".join(bytes([i, 0x11, 0]) for i in ids)
    scan = bytes([channels]) + b"".join(bytes([i, 0]) for i in ids)
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xFE, text.encode(errors="surrogateescape")),
            segment(0xDB, bytes([0] + [1] * 64)),
            segment(0xC2 if progressive else 0xC0, frame),
            segment(0xC4, b"\x00\x01" + bytes(16) + b"\x10\x01" + bytes(16)),
            segment(0xDA, scan + bytes([0, 0 if progressive else 63, 0])),
            bytes(min(-(-blocks // (8 if progressive else 4)), 4096)),
            b"\xff\xd9",
        ]
    )


def jpeg_with_short_scan():
    """Its structure is sound, and only decoding finds that most of the picture is missing."""
    return jpeg(size=(64, 64))[:-40] + b"\xff\xd9"


def png(colour=(200, 30, 90), size=(5, 4)):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = (b"\0" + bytes(colour) * size[0]) * size[1]
    header = struct.pack(">IIBBBBB", *size, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def bmp(colour=(200, 30, 90), size=(4, 4)):
    """Of a width that needs no padding."""
    header = struct.pack("<IiiHH", 40, *size, 1, 24) + bytes(24)
    pixels = bytes(colour[::-1]) * size[0] * size[1]
    return b"BM" + struct.pack("<III", 54 + len(pixels), 0, 54) + header + pixels


def ppm(colour=(200, 30, 90), size=(5, 4)):
    return b"P6\n# made up\n%d %d\n255\n" % size + bytes(colour) * size[0] * size[1]


def tiff(colour=(200, 30, 90), size=(5, 4)):
    pixels = bytes(colour) * size[0] * size[1]
    tags = {256: size[0], 257: size[1], 258: 8, 262: 2, 273: 98, 277: 3, 279: len(pixels)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + pixels


def gif(colour=(200, 30, 90), size=(1, 1)):
    """Its data is one pixel, whatever its size."""
    screen = struct.pack("<HHBBB", *size, 0x80, 0, 0) + bytes(colour) + bytes(3)
    frame = b"," + struct.pack("<HHHHB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\x00"
    return b"GIF89a" + screen + frame + b";"


def webp(colour=(200, 30, 90), size=(5, 4)):
    """Lossless. Each of its five codes has one symbol, so that the pixels take no bits."""
    bits = (size[0] - 1) | (size[1] - 1) << 14
    for i, symbol in enumerate([colour[1], colour[0], colour[2], 255, 0]):
        bits |= (0b101 | symbol << 3) << 35 + 11 * i
    chunk = b"VP8L" + struct.pack("<I", 14) + b"/" + bits.to_bytes(13, "little")
    return b"RIFF" + struct.pack("<I", 4 + len(chunk)) + b"WEBP" + chunk


def zip_of(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def npy(shape, data, dtype="|u1", fortran=False):
    header = repr({"descr": dtype, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def tar(files, mode="w", **options):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode, **options) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def contents(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x10]) + data[offset + 1 :]


def crc_step(value):
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


CRC_TABLE = [crc_step(byte) for byte in range(256)]


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def tfrecord(records):
    parts = (part for data in records for part in (struct.pack("<Q", len(data)), data))
    return b"".join(part + masked_crc(part) for part in parts)


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def example(features):
    def feature(value):
        if isinstance(value, bytes):
            return field(1, field(1, value))
        if isinstance(value, int):
            return field(3, field(1, varint(value)))
        return field(2, field(1, struct.pack(f"<{len(value)}f", *value)))

    entries = (field(1, name.encode()) + field(2, feature(v)) for name, v in features.items())
    return field(1, b"".join(field(1, entry) for entry in entries))


def read_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte & 127 | read_varint(stream) << 7


def read_fields(message):
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        yield read_varint(stream) >> 3, stream.read(read_varint(stream))


def read_examples(path):
    """The records of a shard whose features have one value each, with their CRCs checked."""
    stream = io.BytesIO(Path(path).read_bytes())
    while length := stream.read(8):
        assert stream.read(4) == masked_crc(length)
        record = stream.read(struct.unpack("<Q", length)[0])
        assert stream.read(4) == masked_crc(record)
        features = {}
        for _, entry in read_fields(dict(read_fields(record))[1]):
            (_, name), (_, feature) = read_fields(entry)
            [(kind, values)] = read_fields(feature)
            [(_, value)] = read_fields(values)
            features[name.decode()] = value if kind == 1 else read_varint(io.BytesIO(value))
        yield features
