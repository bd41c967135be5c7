"""Runs the jobs that its input names, in one import of the frameworks.

Each is forked, and takes the environment of a recorder of its own, so its trace has its marks but
not its files or its memory. Usage: forking.py FEEDSCOPE
"""

import os
import runpy
import subprocess
import sys

import tensorflow_jobs
import torch_jobs


def record(trace, name, *arguments):
    tell = 'echo "$FEEDSCOPE_MARKS"; echo "$FEEDSCOPE_MARKS_LIBRARY"; echo "$PYTHONPATH"; cat'
    command = [sys.argv[1], "record", "-o", trace, "--", "sh", "-c", tell]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as recorder:
        channel, library, path = (recorder.stdout.readline().strip() for _ in range(3))
        if os.fork() == 0:
            os.environ.update(FEEDSCOPE_MARKS=channel, FEEDSCOPE_MARKS_LIBRARY=library)
            sys.modules.setdefault("sitecustomize", sys)
            runpy.run_path(path.split(":")[0] + "/sitecustomize.py")
            {**vars(tensorflow_jobs), **vars(torch_jobs)}[name]("--fixed" in arguments)
            os._exit(0)
        return os.wait()[1]


def serve(line):
    print(record(*line.split()), flush=True)


# A loop in Python would be a loop around each job.
list(map(serve, iter(sys.stdin.readline, "")))
