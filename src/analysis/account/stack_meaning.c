#include "analysis/account/stack_meaning.h"

#include "analysis/profile/frame_classes.h"
#include "base/path.h"

#include <stdio.h>
#include <string.h>

enum { MOST_DEPTH = 512 };

/* The probe times a fetch from these modules, so what lies outside them is the training loop. */
static const char TIMERS[] = "*feedscope.probe.iteration *feedscope.probe.step_meter "
                             "*feedscope.probe.workers *feedscope.marks";
/* A forked process still has its parent's frames outside these. */
static const char BEGINNINGS[] = "multiprocess*.process._bootstrap threading.*._bootstrap_inner";

static const char CONCURRENCY[] = "threading queue selectors subprocess asyncio asyncio.* "
                                  "multiprocess multiprocess*.* concurrent.*";
static const char LOCKS[] = "multiprocess*.synchronize.__enter__ multiprocess*.synchronize.acquire "
                            "threading.threading.acquire threading.threading.__enter__";
static const char HANDOVERS[] =
    "multiprocess*.reduction.* multiprocess*.resource_sharer.* multiprocess*.shared_memory.* "
    "multiprocess*.connection.send* torch.reductions.* "
    "torch.pin_memory.pin_memory torch.storage._new_shared torch.storage._share_* "
    "grain.shared_memory_array.* accelerate.operations.send_to_device jax.api.device_put "
    "lightning*.move_data_to_device";
/* These move batches while they run, and are idle while they wait. */
static const char CARRIERS[] = "multiprocess*.queues.* multiprocess*.connection.*recv*";
static const char STARTS[] =
    "multiprocess*.process.start multiprocess*.process.join multiprocess*.spawn.prepare "
    "multiprocess*.pool._repopulate_pool* multiprocess*.pool._terminate_pool "
    "*._shutdown_workers threading.threading.start";
static const char DECODERS[] = "PIL.*.open PIL.ImageFile.load PIL.*Plugin.load *.imread "
                               "torchvision.image.decode_* torchvision.image.read_image";
static const char RESIZERS[] = "PIL.*.resize PIL.*.convert PIL.*.thumbnail";
static const char ROWS[] = "torch.collate.* torch.dataset.* torch.fetch.* torch.sampler.*";

static const char TRANSFORM_MODULES[] =
    "torchvision.transforms.* torchaudio.transforms.* albumentations.* kornia.augmentation.* "
    "monai.transforms.* timm.data.* torchio.transforms.* audiomentations.* imgaug.augmenters.*";
/* Classes that only apply other transforms, or that all transforms inherit from. */
static const char TRANSFORM_HOLDERS[] =
    "*Compose.* *Sequential* OneOf.* SomeOf.* RandomApply.* RandomChoice.* RandomOrder.* Lambda.* "
    "_* Transform.* Base*.* BasicTransform.* DualTransform.* ImageOnlyTransform.*";

/* Functions that call everything else, so their name tells nothing. */
static const char DISPATCHERS[] = "__getitem__ __getitems__ __iter__ __next__ <*>";
/* A loader's own machinery. Its functions are named only if nothing else is there. */
static const char MACHINERY_MODULES[] =
    "torch.utils.data.dataloader torch.utils.data._utils.worker torch.utils.data._utils.fetch "
    "torch.nn.modules.module torchdata.* grain.* accelerate.* lightning.* pytorch_lightning.* "
    "datasets.iterable_dataset webdataset.pipeline webdataset.filters keras.src.trainers.* "
    "threading multiprocess*.* concurrent.* contextlib functools";

/* Innermost first. */
struct frames {
    const struct frame *items[MOST_DEPTH];
    size_t count;
};

static bool is_labelled(const struct frame *frame, const char *patterns)
{
    return frame->owner != OWNER_JOB && words_match(frame->label, patterns);
}

static bool is_in_module(const struct frame *frame, const char *patterns)
{
    return frame->owner != OWNER_JOB && words_match(frame->module, patterns);
}

static bool any_is_labelled(const struct frames *frames, const char *patterns)
{
    for (size_t i = 0; i < frames->count; i++)
        if (is_labelled(frames->items[i], patterns))
            return true;
    return false;
}

static const char *bare_name(const struct frame *frame)
{
    const char *dot = strrchr(frame->function, '.');
    return dot ? dot + 1 : frame->function;
}

static bool dispatches(const struct frame *frame)
{
    return words_match(bare_name(frame), DISPATCHERS);
}

/* A comprehension is part of the function that holds it. */
static bool is_comprehension(const struct frame *frame)
{
    return words_match(bare_name(frame), "<*comp> <genexpr>");
}

static bool is_transform(const struct frame *frame)
{
    return is_in_module(frame, TRANSFORM_MODULES) && strchr(frame->function, '.') &&
           !strchr(frame->function, '<') && !words_match(frame->function, TRANSFORM_HOLDERS);
}

static bool is_chosen_call(const struct frame *frame)
{
    const char *name = bare_name(frame);
    return frame->owner == OWNER_LIBRARY && !dispatches(frame) &&
           (name[0] != '_' || strcmp(name, "__call__") == 0) &&
           !is_in_module(frame, MACHINERY_MODULES) && !is_in_module(frame, CONCURRENCY) &&
           !(is_in_module(frame, TRANSFORM_MODULES) &&
             words_match(frame->function, TRANSFORM_HOLDERS));
}

static void name_step(const struct frames *frames, struct stack_meaning *meaning)
{
    size_t own = 0;
    while (own < frames->count && frames->items[own]->owner != OWNER_JOB)
        own++;
    const struct frame *function = NULL, *transform = NULL, *call = NULL, *innermost = NULL;
    for (size_t i = own; i < frames->count && frames->items[i]->owner == OWNER_JOB; i++)
        if (!function || is_comprehension(function))
            function = frames->items[i];
    for (size_t i = own; i-- > 0;) {
        const struct frame *frame = frames->items[i];
        transform = transform ?: is_transform(frame) ? frame : NULL;
        /* A DataLoader enters PyTorch's profiler for each batch, through layers of dispatch. */
        if (is_in_module(frame, "torch.autograd.profiler"))
            break;
        call = call ?: is_chosen_call(frame) ? frame : NULL;
        if (frame->owner == OWNER_LIBRARY && !is_comprehension(frame) &&
            (!innermost || !is_in_module(frame, CONCURRENCY)))
            innermost = frame;
    }
    bool is_named = function && !dispatches(function);
    meaning->step = transform ?: is_named ? function : call ?: function ?: innermost;
    meaning->is_machinery = meaning->step && is_in_module(meaning->step, MACHINERY_MODULES);
    if (own == 0 && function && !is_named && *frames->items[0]->callee)
        meaning->native_call = frames->items[0]->callee;
    meaning->line = own < frames->count ? frames->items[own] : meaning->step;
}

/* What counts is the call that was made from outside the standard library: a queue is built on
 * locks, but waiting for a lock is not waiting for a result. */
static bool is_in_queue(const struct frames *frames)
{
    if (frames->count > 0 && words_match(frames->items[0]->callee, "*SimpleQueue.get"))
        return true;
    const struct frame *called = NULL;
    for (size_t i = 0; i < frames->count; i++) {
        const struct frame *frame = frames->items[i];
        if (is_in_module(frame, CONCURRENCY))
            called = frame;
        else if (frame->owner != OWNER_WRAPPER)
            break;
    }
    return called && !is_labelled(called, LOCKS);
}

static struct stack_meaning work_out(const struct stack_table *table, uint32_t stack)
{
    struct frames frames;
    frames.count = 0;
    for (; stack != NO_STACK && frames.count < MOST_DEPTH;
         stack = table->nodes.items[stack].caller) {
        const struct frame *frame = table->nodes.items[stack].frame;
        if (words_match(frame->module, TIMERS) || is_labelled(frame, BEGINNINGS))
            break;
        frames.items[frames.count++] = frame;
    }
    struct stack_meaning meaning = {.depth = (uint16_t)frames.count, .is_known = true};
    name_step(&frames, &meaning);
    bool is_handover = any_is_labelled(&frames, HANDOVERS);
    /* The thread that shares descriptors spends its life waiting for a connection. */
    bool is_listening = frames.count > 0 && is_labelled(frames.items[0], "socket.socket.accept");
    meaning.is_in_queue = is_listening || (!is_handover && is_in_queue(&frames));
    meaning.is_handover = is_handover || any_is_labelled(&frames, CARRIERS);
    meaning.is_starting = any_is_labelled(&frames, STARTS);
    meaning.is_decoding = any_is_labelled(&frames, DECODERS);
    meaning.is_in_images = meaning.is_decoding || any_is_labelled(&frames, RESIZERS);
    meaning.is_per_row = frames.count > 0 && is_labelled(frames.items[0], ROWS) && meaning.line &&
                         meaning.line->owner != OWNER_JOB;
    /* A module's own code may be what was imported, and then the training loop is inside it. */
    for (size_t i = 0; i < frames.count && frames.items[i]->owner != OWNER_JOB; i++)
        meaning.is_starting |= frames.items[i]->owner == OWNER_IMPORTER;
    return meaning;
}

struct stack_meaning stack_meaning_of(struct stack_meanings *meanings, uint32_t stack)
{
    if (stack == NO_STACK || !ARRAY_EXTEND(&meanings->by_node, (size_t)stack + 1))
        return (struct stack_meaning){0};
    struct stack_meaning *meaning = &meanings->by_node.items[stack];
    if (!meaning->is_known)
        *meaning = work_out(&meanings->table, stack);
    return *meaning;
}

void stack_step_name(const struct frame *step, char *text, size_t size)
{
    const char *name = step->function;
    for (const char *inner; (inner = strstr(name, "<locals>."));)
        name = inner + strlen("<locals>.");
    if (step->owner == OWNER_JOB || strchr(name, '.') || !*step->module)
        snprintf(text, size, "%s", name);
    else
        snprintf(text, size, "%.*s.%s", (int)strcspn(step->module, "."), step->module, name);
}

void stack_meanings_free(struct stack_meanings *meanings)
{
    stack_table_free(&meanings->table);
    ARRAY_FREE(&meanings->by_node);
}
