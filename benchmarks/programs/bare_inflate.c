/* Inflates every stream of a little-endian zlib Darshan log, and prints how many bytes that gave.
 *
 * Usage: bare_inflate libdeflate|zlib LOG
 *
 * It is the floor for a reader. It maps the file, parses nothing, and keeps nothing: each stream
 * overwrites the one before. */
#include <fcntl.h>
#include <libdeflate.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

enum { OLD_HEADER_BYTES = 360, NEW_HEADER_BYTES = 1328, ROOM_BYTES = 1 << 28 };

/* Each gives how many bytes the stream took, or 0 on failure. */
static size_t with_libdeflate(const uint8_t *packed, size_t size, uint8_t *room, size_t *made)
{
    static struct libdeflate_decompressor *inflater;
    inflater = inflater ?: libdeflate_alloc_decompressor();
    size_t taken = 0;
    return inflater && libdeflate_zlib_decompress_ex(inflater, packed, size, room, ROOM_BYTES,
                                                     &taken, made) == LIBDEFLATE_SUCCESS
               ? taken
               : 0;
}

static size_t with_zlib(const uint8_t *packed, size_t size, uint8_t *room, size_t *made)
{
    uLongf room_bytes = ROOM_BYTES;
    uLong taken = size;
    int result = uncompress2(room, &room_bytes, packed, &taken);
    *made = room_bytes;
    return result == Z_OK ? taken : 0;
}

int main(int count, char **arguments)
{
    struct stat status;
    int descriptor = count == 3 ? open(arguments[2], O_RDONLY) : -1;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_size < NEW_HEADER_BYTES)
        return 2;
    size_t size = (size_t)status.st_size, total = 0;
    const uint8_t *log = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    uint8_t *room =
        mmap(NULL, ROOM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (log == MAP_FAILED || room == MAP_FAILED)
        return 1;
    size_t at = memcmp(log, "3.41", 4) == 0 ? NEW_HEADER_BYTES : OLD_HEADER_BYTES;
    while (at < size) {
        size_t made = 0;
        size_t taken = (strcmp(arguments[1], "zlib") == 0 ? with_zlib : with_libdeflate)(
            log + at, size - at, room, &made);
        if (taken == 0)
            return 1;
        at += taken;
        total += made;
    }
    printf("%zu\n", total);
    return 0;
}
