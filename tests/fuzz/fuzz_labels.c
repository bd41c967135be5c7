/* Label lists that name their images. */
#include "fuzz.h"

#include "tools/dataset/pack/label_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static char names[] = "a.jpg\0007.png";
    struct folder folders[] = {{.path = "train/", .split = SPLIT_TRAIN},
                               {.path = "val/", .split = SPLIT_VALIDATION}};
    struct image images[] = {{.name = 0}, {.name = sizeof "a.jpg"}, {.name = 0, .folder = 1}};
    const struct image_list list = {.folders = {folders, COUNT_OF(folders)},
                                    .image_names = {(uint8_t *)names, sizeof names}};
    const image_array all = {(struct image *[]){&images[0], &images[1], &images[2]},
                             COUNT_OF(images)};
    struct label_table table = {&list, &all};
    struct error error;
    bool names_images;
    label_table_read(&table, fuzz_file("list.csv", bytes, size), &names_images, &error);
    label_table_free(&table);
    return 0;
}
