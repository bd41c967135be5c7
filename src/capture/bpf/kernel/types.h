/* The parts of the kernel's structures that the programs read. libbpf finds each field by its name
 * in the running kernel, so order and omissions do not matter. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_TYPES_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_TYPES_H

#include <stdbool.h>
#include <stdint.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __TARGET_ARCH_arm64
struct pt_regs {
    uint64_t regs[31];
    uint64_t orig_x0;
};

struct thread_info {
    unsigned long flags;
};
#else
struct pt_regs {
    unsigned long di, si, dx, r10, r8, r9;
};

struct thread_info {
    uint32_t status;
};
#endif

struct __kernel_timespec {
    int64_t tv_sec;
};

struct super_block {
    uint32_t s_dev;
    unsigned long s_magic;
};

struct inode {
    uint16_t i_mode;
    uint32_t i_generation;
    uint64_t i_ino;
    int64_t i_size;
    struct super_block *i_sb;
};

struct address_space {
    struct inode *host;
};

struct folio {
    struct address_space *mapping;
    unsigned long index;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    struct address_space *f_mapping;
    void *private_data;
    unsigned f_flags;
    int64_t f_pos;
};

struct fdtable {
    unsigned max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root, pwd;
};

struct vm_area_struct {
    struct file *vm_file;
};

struct mm_struct {
    unsigned long env_start, env_end;
    struct file *exe_file;
};

struct upid {
    int nr;
};

struct pid {
    unsigned level;
    struct upid numbers[1];
};

struct signal_struct {
    struct {
        int counter;
    } live;
    int group_exit_code;
    unsigned flags;
};

struct task_io_accounting {
    uint64_t read_bytes;
};

struct task_struct {
    struct thread_info thread_info;
    unsigned flags;
    int tgid;
    int exit_code;
    uint64_t start_time, self_exec_id;
    unsigned long min_flt, maj_flt;
    char comm[16];
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    struct mm_struct *mm;
    struct fs_struct *fs;
    struct files_struct *files;
    struct signal_struct *signal;
    struct task_io_accounting ioac;
};

struct bpf_iter__task {
    struct task_struct *task;
};

struct in6_addr {
    uint8_t bytes[16];
};

struct sock_common {
    uint32_t skc_daddr, skc_rcv_saddr;
    uint16_t skc_dport, skc_family;
    struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

/* This and an inet_sock each start with the one before. */
struct sock {
    uint16_t sk_type, sk_protocol;
};

struct inet_sock {
    uint16_t inet_sport;
};

struct socket {
    struct sock *sk;
};

struct kiocb {
    int64_t ki_pos;
};

/* It overlays the start of a struct io_kiocb. */
struct io_rw {
    struct kiocb kiocb;
    uint64_t addr;
    uint32_t len;
    int flags;
};

struct io_cqe {
    uint64_t user_data;
    int32_t res;
};

struct io_kiocb {
    struct file *file;
    uint8_t opcode;
    uint32_t flags; /* 64 bits in later kernels, of which these are the low ones */
    struct io_cqe cqe;
};

#pragma clang attribute pop

#endif
