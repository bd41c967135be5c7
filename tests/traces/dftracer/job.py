"""The job behind the files in the folders here, which those releases of DFTracer wrote.

It ran in /srv/job, with DFTRACER_ENABLE=1, DFTRACER_INIT=PRELOAD, DFTRACER_INC_METADATA=1,
DFTRACER_DATA_DIR=data and libdftracer_preload.so preloaded. data/train held six shards of 10,000
bytes, and data/labels.bin 1,000 bytes."""

import ctypes
import os

for _ in range(2):
    for shard in range(6):
        descriptor = os.open(f"data/train/{shard}.bin", os.O_RDONLY)
        while os.read(descriptor, 4096):
            pass
        os.close(descriptor)

libc = ctypes.CDLL(None)
libc.fopen.restype = ctypes.c_void_p
stream = ctypes.c_void_p(libc.fopen(b"data/labels.bin", b"rb"))
buffer = ctypes.create_string_buffer(400)
libc.fread(buffer, 4, 100, stream)
libc.fseek(stream, 100, os.SEEK_CUR)
libc.fread(buffer, 1, 50, stream)
libc.fclose(stream)

descriptor = os.open("data/model.ckpt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
os.write(descriptor, bytes(300))
os.lseek(descriptor, 1000, os.SEEK_SET)
os.write(descriptor, bytes(20))
os.pwrite(descriptor, bytes(5), 77)
os.close(descriptor)
