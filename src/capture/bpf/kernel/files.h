/* From a descriptor to its file, and from a file to its path. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_FILES_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_FILES_H

#include "capture/bpf/kernel/sending.h"

enum {
    MODE_TYPE = 0170000,
    MODE_SOCKET = 0140000,
    MODE_FILE = 0100000,
    MODE_BLOCK = 0060000,
    MODE_DIRECTORY = 0040000,
};

enum { WORKING_DIRECTORY = -100, TEXTS_BYTES = 4 * EBPF_PATH_BYTES, NAME_ROOM = 256 + 16 };

/* A struct path, as numbers: its vfsmount and its dentry. */
struct place {
    uint64_t view, dentry;
};

/* A message with texts. The walk's place is kept here, where the verifier does not follow it. */
struct scratch {
    struct place at, root;
    uint64_t length, limit;
    uint64_t is_whole;
    struct ebpf_message header;
    char texts[TEXTS_BYTES + EBPF_PATH_BYTES];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, HOOK_COUNT);
    __type(key, uint32_t);
    __uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

INLINE struct scratch *scratch_of(const struct thread *thread)
{
    uint32_t hook = thread->hook;
    return bpf_map_lookup_elem(&scratches, &hook);
}

INLINE char *texts_end(struct scratch *scratch)
{
    return &scratch->texts[scratch->length & (TEXTS_BYTES - 1)];
}

/* Goes up by one name or one mount, as d_path does; its helper is refused to tracepoints. */
static long walk_step(uint32_t step, struct scratch **context)
{
    (void)step;
    struct scratch *scratch = *context;
    uint64_t dentry = scratch->at.dentry;
    uint64_t view = scratch->at.view;
    scratch->is_whole = true;
    if (dentry == scratch->root.dentry && view == scratch->root.view)
        return LOOP_DONE;
    if (dentry == FOLLOW(vfsmount, view, mnt_root)) {
        uint64_t view_offset = PLACE_OF(mount, 0, mnt);
        uint64_t mount = view - view_offset;
        uint64_t parent = FOLLOW(mount, mount, mnt_parent);
        if (parent == mount)
            return LOOP_DONE;
        scratch->at = (struct place){parent + view_offset, FOLLOW(mount, mount, mnt_mountpoint)};
    } else {
        long size = bpf_probe_read_kernel_str(texts_end(scratch), NAME_ROOM,
                                              (void *)FOLLOW(dentry, dentry, d_name.name));
        if (size <= 0 || scratch->length + (uint64_t)size >= scratch->limit) {
            scratch->is_whole = false;
            return LOOP_DONE;
        }
        scratch->length += (uint64_t)size - 1;
        *texts_end(scratch) = '/';
        scratch->length++;
        scratch->at.dentry = FOLLOW(dentry, dentry, d_parent);
        if (scratch->at.dentry == dentry) /* a memfd has a name and no directory */
            return LOOP_DONE;
    }
    scratch->is_whole = false;
    return LOOP_ON;
}

INLINE struct place place_at(uint64_t path)
{
    return (struct place){FOLLOW(path, path, mnt), FOLLOW(path, path, dentry)};
}

INLINE uint64_t path_of_file(uint64_t file)
{
    return file ? PLACE_OF(file, file, f_path) : 0;
}

/* Adds the text of the struct path at that address, from the job's own root; or "" for 0. */
VERIFIED_ONCE int add_walked_path(struct scratch *scratch, uint64_t path)
{
    if (!scratch)
        return 0;
    uint64_t start = scratch->length;
    scratch->is_whole = false;
    if (path) {
        uint64_t places = FOLLOW(task_struct, bpf_get_current_task(), fs);
        scratch->root = place_at(PLACE_OF(fs_struct, places, root));
        scratch->at = place_at(path);
        scratch->limit = start + EBPF_PATH_BYTES;
        struct scratch *context = scratch;
        bpf_loop(EBPF_PATH_BYTES, walk_step, (void *)&context, 0);
    }
    if (!scratch->is_whole) {
        scratch->length = start;
    } else if (scratch->length == start) {
        *texts_end(scratch) = '/';
        scratch->length++;
    }
    *texts_end(scratch) = '\0';
    scratch->length++;
    return 0;
}

/* 0 if the number is not open. */
INLINE uint64_t file_of(uint64_t descriptor)
{
    uint64_t task = bpf_get_current_task();
    uint64_t table = FOLLOW(files_struct, FOLLOW(task_struct, task, files), fdt);
    uint32_t number = (uint32_t)descriptor;
    return number < FIELD(fdtable, table, max_fds)
               ? peek(FOLLOW(fdtable, table, fd) + number * sizeof(uint64_t))
               : 0;
}

/* Adds the directory, if the spelling needs one, and the spelling. Call it after the system call,
 * which has brought the spelling into memory. False if that cannot be read. */
VERIFIED_ONCE int add_spelt_path(struct scratch *scratch, int directory, uint64_t spelling)
{
    char first = '/';
    if (!scratch || (spelling && !read_user(&first, 1, spelling)))
        return false;
    uint64_t base = 0;
    if (first != '/' && directory == WORKING_DIRECTORY)
        base = PLACE_OF(fs_struct, FOLLOW(task_struct, bpf_get_current_task(), fs), pwd);
    else if (first != '/')
        base = path_of_file(file_of((uint64_t)directory));
    add_walked_path(scratch, base);
    long size = bpf_probe_read_user_str(texts_end(scratch), EBPF_PATH_BYTES, (void *)spelling);
    if (size <= 0)
        *texts_end(scratch) = '\0';
    scratch->length += size > 0 ? (uint64_t)size : 1;
    return size > 0;
}

INLINE uint64_t scratch_bytes(const struct scratch *scratch)
{
    uint64_t length = scratch->length;
    barrier_var(length);
    return sizeof scratch->header + LESSER(length, TEXTS_BYTES);
}

INLINE int directory_argument(const struct thread *thread, unsigned char place)
{
    return place ? (int)thread->arguments[place & 7] : WORKING_DIRECTORY;
}

/* Recent kernels give the mode of a regular file to an eventfd, a pidfd, a dma-buf and the like. */
INLINE bool is_anonymous(uint64_t inode)
{
    unsigned long magic = FIELD(super_block, FOLLOW(inode, inode, i_sb), s_magic);
    return magic == 0x09041934 || magic == 0x50494446 || magic == 0x444d4142;
}

/* Tells the recorder what a key stands for. If that fails, the next use tries again. */
VERIFIED_ONCE int name_file(struct thread *thread, struct target *target, int was_opened)
{
    struct scratch *scratch = thread && target ? scratch_of(thread) : 0;
    if (!scratch)
        return 0;
    if (is_anonymous(target->inode)) {
        target->kind = TARGET_OTHER;
        return 0;
    }
    scratch->header = (struct ebpf_message){
        .kind = MESSAGE_FILE,
        .call = was_opened ? CALL_OPEN : 0,
        .key = target->key,
        .offset = FIELD(inode, target->inode, i_size),
        .bytes_asked = FIELD(super_block, FOLLOW(inode, target->inode, i_sb), s_dev),
        .result = FIELD(inode, target->inode, i_mode),
        .detail = FIELD(file, target->file, f_flags),
    };
    scratch->length = 0;
    add_walked_path(scratch, path_of_file(target->file));
    if (was_opened)
        add_spelt_path(scratch, directory_argument(thread, row_of(thread)->descriptor),
                       ARGUMENT(thread, path));
    bool is_sent = send_notice(thread, &scratch->header, scratch_bytes(scratch));
    shared.named[ebpf_slot_of(target->key)] = is_sent ? target->key : 0;
    return 0;
}

/* Sets the kind, and for a file or directory the key. The kernel soon reuses the address of a
 * struct file, and a file system the number of an inode, but not with the same generation. */
INLINE void examine(struct target *target, uint64_t file)
{
    target->file = file;
    target->kind = TARGET_OTHER;
    if (!file)
        return;
    uint64_t inode = target->inode = FOLLOW(file, file, f_inode);
    uint32_t type = FIELD(inode, inode, i_mode) & MODE_TYPE;
    if (type == MODE_FILE || type == MODE_BLOCK || type == MODE_DIRECTORY) {
        const uint64_t odd = UINT64_C(0xff51afd7ed558ccd);
        uint64_t key = (file * odd + inode) * odd + FIELD(inode, inode, i_ino);
        target->key = (key * odd + FIELD(inode, inode, i_generation)) * odd | 1;
        target->kind = type == MODE_DIRECTORY ? TARGET_DIRECTORY : TARGET_FILE;
    } else if (type == MODE_SOCKET && settings.takes_sockets) {
        target->kind = TARGET_SOCKET;
    }
}

INLINE bool has_path(const struct target *target)
{
    return target->kind == TARGET_FILE || target->kind == TARGET_DIRECTORY;
}

INLINE void aim_at_file(struct thread *thread, struct target *target, uint64_t file)
{
    examine(target, file);
    if (has_path(target) && shared.named[ebpf_slot_of(target->key)] != target->key)
        name_file(thread, target, false);
}

INLINE uint64_t inode_key(uint64_t inode)
{
    return ebpf_inode_key(FIELD(super_block, FOLLOW(inode, inode, i_sb), s_dev),
                          FIELD(inode, inode, i_ino));
}

#endif
