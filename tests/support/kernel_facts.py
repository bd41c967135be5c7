"""What this machine can do, found out without feedscope. A test skips only on these facts."""

import ctypes
import functools
import mmap
import os
import platform
import re
import resource
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
KERNEL = tuple(map(int, re.match(r"(\d+)\.(\d+)", platform.release()).groups()))
SEIZE_A_CHILD = """
import ctypes, subprocess
child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
seized = ctypes.CDLL(None).ptrace(0x4206, child.pid, None, None) == 0
child.kill()
raise SystemExit(not seized)
"""


def keeps_time_by_the_counter():
    name = CLOCK_SOURCE.read_text().strip() if CLOCK_SOURCE.exists() else None
    return name in ("tsc", "arch_sys_counter")


def succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def file_system(path):
    return subprocess.check_output(["stat", "-f", "-c", "%T", path], text=True).strip()


def cached_bytes(path):
    with open(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapping:
        pages = ctypes.create_string_buffer(-(-len(mapping) // mmap.PAGESIZE))
        start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(mapping)))
        assert ctypes.CDLL(None).mincore(start, ctypes.c_size_t(len(mapping)), pages) == 0
    return sum(page & 1 for page in pages.raw) * mmap.PAGESIZE


def counts_fetches(directory):
    """Whether reading an evicted file there moves the kernel's count of fetched blocks."""
    with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
        file.write(os.urandom(1 << 16))
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_inblock
        os.pread(file.fileno(), 1 << 16, 0)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_inblock > before


def allows_perf_events():
    """Whether this user may count a process's own page faults."""
    software, page_faults, user_only = 1, 2, 1 << 5 | 1 << 6
    settings = (ctypes.c_uint64 * 8)(software | 64 << 32, page_faults, 0, 0, 0, user_only)
    number = {"x86_64": 298, "aarch64": 241}[os.uname().machine]
    descriptor = ctypes.CDLL(None).syscall(number, settings, 0, -1, -1, 0)
    return descriptor >= 0 and not os.close(descriptor)


def lets_us_attach():
    """Whether Yama lets this user trace a process that is not its own descendant."""
    setting = Path("/proc/sys/kernel/yama/ptrace_scope")
    scope = int(setting.read_text()) if setting.exists() else 0
    return scope == 0 or (scope < 3 and os.geteuid() == 0)


@functools.cache
def why_no_ptrace():
    if KERNEL < (5, 3) or "Seccomp:" not in Path("/proc/self/status").read_text():
        return "the kernel is older than 5.3, or has no seccomp"
    if not succeeds(sys.executable, "-S", "-c", SEIZE_A_CHILD):
        return "the kernel refuses ptrace"
    return None


@functools.cache
def why_no_bpf():
    """Loads a tracing program that only returns 0, and attaches it to nothing."""
    if KERNEL < (5, 17) or not os.path.exists("/sys/kernel/btf/vmlinux"):
        return "the kernel is older than 5.17, or has no BTF"
    lockdown = Path("/sys/kernel/security/lockdown")
    if os.access(lockdown, os.R_OK) and "[confidentiality]" in lockdown.read_text():
        return "the kernel is locked down"
    code = ctypes.create_string_buffer(struct.pack("<QQ", 0xB7, 0x95))
    licence = ctypes.create_string_buffer(b"GPL")
    load, raw_tracepoint = 5, 17
    request = struct.pack("<IIQQ", raw_tracepoint, 2, *map(ctypes.addressof, (code, licence)))
    number = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    program = ctypes.CDLL(None, use_errno=True).syscall(number, load, request, len(request))
    if program < 0:
        return f"the kernel refuses eBPF: {os.strerror(ctypes.get_errno())}"
    os.close(program)
    return None
