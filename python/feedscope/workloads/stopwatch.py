"""Runs a script as Python would, and tells its time apart from its imports.

`feedscope problems` passes this text to `python -c`, so that a container needs no file of ours.
The last line on standard error has the seconds of work, the seconds of imports, the Unix time of
the end, and the peak of resident memory in KiB.
"""

import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

clock = getattr(time, "perf_counter", time.time)
thread_id = __import__("_thread" if sys.hexversion >= 0x03000000 else "thread").get_ident


class Stopwatch:
    def __init__(self):
        # type: () -> None
        self.pid = os.getpid()
        self.thread = thread_id()
        self.is_importing = False
        self.import_seconds = 0.0
        # Python 3 calls the first only for a module that is not loaded yet, however it is asked
        # for, so an import statement in a loop costs no more than before.
        owner, name = sys.modules.get("_frozen_importlib"), "_find_and_load"
        if not hasattr(owner, name):
            owner, name = sys.modules.get("builtins") or sys.modules["__builtin__"], "__import__"
        self.load = getattr(owner, name)
        setattr(owner, name, self.timed_load)
        self.start = clock()

    def timed_load(self, *arguments, **options):
        # type: (*Any, **Any) -> Any
        if self.is_importing or thread_id() != self.thread:
            return self.load(*arguments, **options)
        self.is_importing = True
        start = clock()
        try:
            return self.load(*arguments, **options)
        finally:
            self.import_seconds += clock() - start
            self.is_importing = False

    def report(self):
        # type: () -> None
        work_seconds = clock() - self.start - self.import_seconds
        if os.getpid() != self.pid:
            return
        with open("/proc/self/status", "rb") as status:
            peaks = [int(line.split()[1]) for line in status if line.startswith(b"VmHWM:")]
        figures = (work_seconds, self.import_seconds, time.time(), sum(peaks))
        os.write(2, ("\nfeedscope-stopwatch: %.6f %.6f %.6f %d\n" % figures).encode())


def main():
    # type: () -> None
    del sys.argv[0]
    script = os.path.abspath(sys.argv[0])
    sys.path[:] = [os.path.dirname(script)] + [entry for entry in sys.path if entry]
    with open(script, "rb") as source:
        code = compile(source.read(), script, "exec")
    module = type(sys)("__main__")
    module.__file__ = script
    # Python 2 clears the names of a module that nothing refers to.
    sys.modules["_feedscope_stopwatch"] = sys.modules["__main__"]
    sys.modules["__main__"] = module
    # The first to be registered runs last, and after the script's threads have ended.
    atexit.register(Stopwatch().report)
    exec(code, vars(module))


if __name__ == "__main__":
    main()
