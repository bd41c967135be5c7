/* Reading the LZF filter, which h5py has built in and libhdf5 lacks. */
#include "formats/hdf5_plugin/plugin.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>

enum { LZF_FILTER = 32000, CHUNK_BYTES_VALUE = 2 };

static size_t unpack(unsigned flags, size_t value_count, const unsigned *values, size_t size,
                     size_t *room, void **bytes)
{
    if (!(flags & H5Z_FLAG_REVERSE) || value_count <= CHUNK_BYTES_VALUE || size > UINT_MAX)
        return 0;
    /* A chunk of sequences holds references to them, which are larger than h5py reckons. */
    for (uint64_t wanted = MAX(values[CHUNK_BYTES_VALUE], size + 1); wanted <= SAMPLE_LIMIT_BYTES;
         wanted *= 2) {
        void *plain = H5allocate_memory(wanted, false);
        errno = 0;
        size_t got = plain ? lzf_decompress(*bytes, (unsigned)size, plain, (unsigned)wanted) : 0;
        bool needs_room = got == 0 && errno == E2BIG;
        H5free_memory(got > 0 ? *bytes : plain);
        if (got > 0) {
            *bytes = plain;
            *room = wanted;
        }
        if (!needs_room)
            return got;
    }
    return 0;
}

void plugin_add_lzf(void)
{
    static const H5Z_class2_t FILTER = {H5Z_CLASS_T_VERS, LZF_FILTER, .decoder_present = true,
                                        .name = "lzf", .filter = unpack};
    H5Zregister(&FILTER);
}
