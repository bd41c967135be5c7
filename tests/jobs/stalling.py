"""A loader with one worker process, whose eleventh batch is held up in the way that the argument
names. With --fixed nothing holds it up."""

import ctypes
import fcntl
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time

from feedscope import marks

HOW = "--fixed" if "--fixed" in sys.argv else sys.argv[1]
SECONDS = float(os.environ.get("HOLD_SECONDS", "600"))
lock = threading.Lock()


def take_inherited_lock():
    with lock:
        pass


def sleep_with_the_gil():
    with open("text"):
        ctypes.PyDLL(None).sleep(int(SECONDS))


def lock_a_file():
    with open("input") as first, open("input") as second:
        fcntl.flock(first, fcntl.LOCK_EX)
        fcntl.flock(second, fcntl.LOCK_EX)


def read_a_slow_file():
    with open("slow/input", "rb", buffering=0) as file:
        file.read(1)


def ask_a_silent_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        print(server.getsockname()[1], flush=True)
        with socket.create_connection(server.getsockname()) as connection:
            connection.sendall(b"GET")
            connection.recv(1)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def stop():
    os.kill(os.getpid(), signal.SIGSTOP)


def spin():
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        pass


def pause():
    while not os.path.exists("go"):
        time.sleep(0.1)


def read_slowly():
    with open("input", "rb", buffering=0) as file:
        for _ in range(int(SECONDS * 50)):
            os.pread(file.fileno(), 1 << 16, 0)
            time.sleep(0.02)


def work(results, held_batch):
    for number in range(20):
        if number == held_batch and HOW in globals():
            globals()[HOW]()
        results.send(number)


def batches():
    context = multiprocessing.get_context("fork")
    taken, results = context.Pipe(duplex=False)
    with lock:
        first = "--first" in sys.argv
        context.Process(target=work, args=(results, 0 if first else 10), daemon=True).start()
    for _ in range(20):
        yield taken.recv()


def train():
    for step in marks.Loader(role="training").epoch(batches()):
        time.sleep(0.005)
        if step == 15 and HOW == "saving":
            spin()
    if HOW == "idle_afterwards":
        time.sleep(SECONDS)


train()
