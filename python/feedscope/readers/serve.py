"""The loop of a reader process.

A request is its length, and words that each end in a NUL. The first word names a method of the
module's `Reader`, which yields replies. An empty request asks for the next of them. A reply is
written to a file in memory that both processes have open, and its status and size to the socket.
"""

from __future__ import annotations

import glob
import importlib.util
import os
import resource
import signal
import socket
import struct
import sys

from .replies import UNKNOWN, Replies, Reply, Status, failure

SOCKET, SHARED_FILE = 0, 3
MEMORY_LIMIT_BYTES = 8 << 30


def limit_resources() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > MEMORY_LIMIT_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def leave_out_numpy() -> None:
    """Half of pyarrow's time to start goes to NumPy, which it can do without since version 18."""
    spec = importlib.util.find_spec("pyarrow")
    folder = glob.escape(os.path.dirname(spec.origin or "")) if spec else ""
    versions = [name.rsplit("-", 2)[1] for name in glob.glob(f"{folder}-[0-9]*.dist-info")]
    if versions and all(int(version.split(".")[0]) >= 18 for version in versions):
        sys.modules["numpy"] = None  # type: ignore[assignment]


def next_reply(replies: Replies) -> Reply:
    try:
        return next(replies, Reply(Status.END))
    except Exception as error:
        return failure(error)


def main(module_name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # This process ends when the program does.
    limit_resources()
    with socket.socket(fileno=SOCKET) as peer, open(SHARED_FILE, "wb") as shared:

        def send(reply: Reply) -> None:
            shared.seek(0)
            shared.writelines(reply.pieces)
            shared.flush()
            peer.sendall(struct.pack("<QQ", reply.status, shared.tell()))

        try:
            if module_name == "arrow_tables":
                leave_out_numpy()
            module = importlib.import_module(f".{module_name}", __package__)
        except Exception as error:
            send(Reply(Status.FAILED).numbers(UNKNOWN).text(str(error)))
            return
        send(Reply().text(module.VERSION))
        reader = module.Reader()
        replies: Replies = iter(())
        ahead = Reply(Status.END)
        while header := peer.recv(8, socket.MSG_WAITALL):
            if size := int.from_bytes(header, "little"):
                method, *words = os.fsdecode(peer.recv(size, socket.MSG_WAITALL)).split("\0")[:-1]
                replies = getattr(reader, method)(*words)
                ahead = next_reply(replies)
            send(ahead)
            del ahead
            # The program works on one reply while the next is decoded.
            ahead = next_reply(replies)
