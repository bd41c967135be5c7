/* A batch of one column as the Python reader hands it over. Its buffers come from the user's file.
 */
#include "fuzz.h"

#include "formats/tables/arrow_values.h"

enum { QUICK_ITEMS = 1 << 12 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arrow_values batch = {0};
    struct row_field field;
    struct error error;
    bool ok = arrow_values_load(&batch, cursor_over(bytes, size), 1, &error);
    /* Nulls take no bytes, so a short input may hold any number. */
    for (size_t i = 0; ok && i < batch.nodes.count; i++)
        ok = batch.nodes.items[i].length <= QUICK_ITEMS;
    for (uint64_t row = 0; ok && row < batch.rows; row++)
        ok = arrow_values_row(&batch, row, &field, 1, &error);
    arrow_values_free(&batch);
    return 0;
}
