/* Images of every format, and the plug-in's use of its libraries. */
#include "fuzz.h"

#include "formats/image_codec.h"

#include <stdlib.h>

enum { QUICK_PIXELS = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct image_info info;
    struct buffer pixels = {0};
    struct error error;
    if (image_probe(bytes, size, &info, &error) &&
        (uint64_t)info.width * info.height <= QUICK_PIXELS &&
        image_decode(bytes, size, &info, &pixels, &error) &&
        pixels.size != (size_t)info.width * info.height * RGB_BYTES)
        abort();
    buffer_free(&pixels);
    return 0;
}
