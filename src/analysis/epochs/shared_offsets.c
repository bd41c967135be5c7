#include "analysis/epochs/shared_offsets.h"

#include <unistd.h>

enum { OPENED_WORDS = 4, MOST_SHARED = 4096 };

struct offset_user {
    uint64_t opened[OPENED_WORDS]; /* a bit for each file that it opened itself, by a hash */
    uint32_t sought_file_plus_one;
    int64_t sought_offset;
};

bool shared_offsets_start(struct shared_offsets *offsets, const struct catalog *catalog)
{
    *offsets = (struct shared_offsets){
        catalog, calloc(catalog->processes.count + 1, sizeof *offsets->users)};
    return offsets->users != NULL;
}

static void note_use(struct shared_offset *shared, struct offset_user *user, uint32_t process,
                     const struct operation *operation)
{
    bool was_last = shared->last_user == process + 1;
    shared->last_user = process + 1;
    if (operation->op == OP_SEEK) {
        /* Asking for the position moves nothing. */
        if (operation->detail == SEEK_SET) {
            user->sought_file_plus_one = operation->file + 1;
            user->sought_offset = operation->offset;
        }
        return;
    }
    shared->reads++;
    if (user->sought_file_plus_one == operation->file + 1) {
        shared->interruptions += !was_last || operation->offset == NO_OFFSET;
        shared->misplaced_reads +=
            operation->offset >= 0 && operation->offset != user->sought_offset;
    }
    user->sought_file_plus_one = 0;
}

bool shared_offsets_add(struct shared_offsets *offsets, const struct operation *operation)
{
    uint32_t process = offsets->catalog->threads.items[operation->thread].process;
    struct offset_user *user = &offsets->users[process];
    uint64_t *word = &user->opened[operation->file / 64 % OPENED_WORDS];
    uint64_t bit = UINT64_C(1) << operation->file % 64;
    *word |= operation->op == OP_OPEN ? bit : 0;
    bool uses_position = operation->call == CALL_LSEEK || operation->call == CALL_READ ||
                         operation->call == CALL_READV;
    const struct catalog_process *owner = &offsets->catalog->processes.items[process];
    if (*word & bit || !uses_position || operation->result < 0 || owner->parent_pid <= 0 ||
        offsets->members.count >= MOST_SHARED * (size_t)64)
        return true;
    uint64_t key = catalog_process_key(owner->recording, owner->parent_pid) * 0x9e3779b97f4a7c15U +
                   operation->file;
    uint64_t *place = map_insert(&offsets->places, key);
    uint64_t *is_member = map_insert(&offsets->members, (uint64_t)process << 32 | operation->file);
    if (!place || !is_member || !ARRAY_EXTEND(&offsets->list, offsets->places.count))
        return false;
    *place = *place ?: offsets->places.count;
    struct shared_offset *shared = &offsets->list.items[*place - 1];
    shared->file = operation->file;
    shared->processes += !*is_member;
    *is_member = true;
    note_use(shared, user, process, operation);
    return true;
}

const struct shared_offset *shared_offsets_worst(const struct shared_offsets *offsets)
{
    const struct shared_offset *worst = NULL;
    for (size_t i = 0; i < offsets->list.count; i++) {
        const struct shared_offset *shared = &offsets->list.items[i];
        if (shared->processes > 1 && shared->reads > shared->processes &&
            (!worst || shared->interruptions > worst->interruptions))
            worst = shared;
    }
    return worst;
}

void shared_offsets_free(struct shared_offsets *offsets)
{
    free(offsets->users);
    ARRAY_FREE(&offsets->list);
    map_free(&offsets->places);
    map_free(&offsets->members);
}
