#include "tools/dataset/pack/plan.h"

#include "base/units.h"
#include "tools/dataset/pack/layout.h"

#include <string.h>
#include <xxhash.h>

static uint64_t shuffling_key(const struct plan *plan, const struct image *image, uint64_t seed)
{
    const char *in_class = image_list_folder(&plan->image_list, image)->in_class;
    const char *folder = in_class ? in_class : names_text(&plan->classes.names, image->class_id);
    const char *name = image_list_name(&plan->image_list, image);
    seed = XXH3_64bits_withSeed(folder, strlen(folder) - (in_class != NULL), seed);
    return XXH3_64bits_withSeed(name, strlen(name), seed);
}

static int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

/* An image's index depends on timing, so it breaks ties only within one folder. */
static int compare_places(const void *left_place, const void *right_place, void *context)
{
    uint64_t left_key = *(const uint64_t *)left_place;
    uint64_t right_key = *(const uint64_t *)right_place;
    if (left_key >> 32 != right_key >> 32)
        return compare_numbers(left_key, right_key);
    const struct plan *plan = context;
    const struct image_list *image_list = &plan->image_list;
    const struct image *left = &image_list->images.items[(uint32_t)left_key];
    const struct image *right = &image_list->images.items[(uint32_t)right_key];
    int order = compare_numbers(plan->classes.labels[left->class_id],
                                plan->classes.labels[right->class_id]);
    if (order == 0)
        order = strcmp(image_list_name(image_list, left), image_list_name(image_list, right));
    if (order == 0)
        order = strcmp(image_list_folder(image_list, left)->path,
                       image_list_folder(image_list, right)->path);
    if (order == 0)
        order = strcmp(image_list_container(image_list, left)->name,
                       image_list_container(image_list, right)->name);
    return order != 0 ? order : compare_numbers(left_key, right_key);
}

static bool plan_split(const struct pack_options *options, enum split split, struct plan *plan,
                       struct error *error)
{
    const struct image_list *image_list = &plan->image_list;
    size_t start = plan->order.count;
    if (!ARRAY_RESERVE(&plan->order, image_list->images.count))
        return error_no_memory(error);
    for (size_t i = 0; i < image_list->images.count; i++) {
        const struct image *image = &image_list->images.items[i];
        if (image_list_folder(image_list, image)->split == split)
            plan->order.items[plan->order.count++] =
                shuffling_key(plan, image, (uint64_t)options->seed) << 32 | i;
    }
    size_t images = plan->order.count - start;
    qsort_r(plan->order.items + start, images, sizeof *plan->order.items, compare_places, plan);

    size_t shards = MIN((size_t)options->shards[split], images);
    for (size_t i = 0; i < shards; i++) {
        struct shard *shard = ARRAY_PUSH(&plan->shards);
        if (!shard)
            return error_no_memory(error);
        size_t first = images * i / shards;
        *shard = (struct shard){
            .split = split, .start = start + first, .count = images * (i + 1) / shards - first};
    }
    return true;
}

static void tell_what_is_left_out(const struct pack_options *options, const struct plan *plan)
{
    const struct image_list *image_list = &plan->image_list;
    if (image_list->other_files.count > 0)
        options->note("ignored %s with no image suffix, such as %s",
                      units_plural(image_list->other_files.count, "file").text,
                      image_list->other_files.example);
    if (image_list->unpacked_tars.count > 0)
        options->warn("ignored %s beside unpacked images, such as %s; name a tar to pack it too",
                      units_plural(image_list->unpacked_tars.count, "tar").text,
                      image_list->unpacked_tars.example);
    for (size_t i = 0; i < image_list->folders.count; i++) {
        const struct folder *folder = &image_list->folders.items[i];
        if (folder->split != SPLIT_NONE)
            continue;
        char path[PATH_MAX];
        image_list_path(image_list, &image_list->images.items[folder->first_image], path);
        options->warn("ignored %s outside the training and validation classes, such as %s",
                      units_plural(image_list->images.count - plan->order.count, "image").text,
                      path);
        break;
    }
}

static bool find_places(struct plan *plan, struct error *error)
{
    if (!(plan->places = calloc(plan->image_list.images.count + 1, sizeof *plan->places)))
        return error_no_memory(error);
    for (size_t place = 0; place < plan->order.count; place++)
        plan->places[(uint32_t)plan->order.items[place]] = (uint32_t)place;
    return true;
}

bool plan_make(const struct pack_options *options, struct plan *plan, struct error *error)
{
    *plan = (struct plan){options->format};
    if (!image_list_read(options, &plan->image_list, error) ||
        !layout_resolve(&plan->image_list, error) ||
        !labels_assign(options, &plan->image_list, &plan->classes, error) ||
        !plan_split(options, SPLIT_TRAIN, plan, error) ||
        !plan_split(options, SPLIT_VALIDATION, plan, error) ||
        (options->format == PACK_WEBDATASET && !find_places(plan, error)))
        return false;
    tell_what_is_left_out(options, plan);
    return plan->order.count > 0 ||
           error_set(error, "the sources hold no training or validation images");
}

void plan_free(struct plan *plan)
{
    image_list_release(&plan->image_list);
    classes_free(&plan->classes);
    ARRAY_FREE(&plan->order);
    ARRAY_FREE(&plan->shards);
    free(plan->places);
}
