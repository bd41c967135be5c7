"""Usage: replica.py source FILE ADDRESS | relay FILE ADDRESS [FAULT] | sink FILE [FAULT]

One host of a replication chain. Each block goes down the chain behind its length, is stored on the
way, and is acknowledged back up. FAULT is "disk" or "send", and changes one byte of one block.
"""

import os
import socket
import sys

PORT, BLOCK_BYTES, BAD_BLOCK = 7000, 100_000, 2


def receive(connection, size):
    data = b""
    while len(data) < size and (piece := connection.recv(min(size - len(data), 30_000))):
        data += piece
    return data


def send_on(connection, block):
    connection.sendall(len(block).to_bytes(8, "big"))
    connection.sendall(block)
    assert receive(connection, 2) == b"ok"


def serve(path, following, fault):
    listener = socket.create_server(("", PORT))
    print("listening", flush=True)
    previous, _ = listener.accept()
    replica = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    number = 0
    while size := int.from_bytes(receive(previous, 8), "big"):
        block = receive(previous, size)
        bad = block[:99] + bytes([block[99] ^ 1]) + block[100:] if number == BAD_BLOCK else block
        os.write(replica, bad if fault == "disk" else block)
        if following:
            send_on(following, bad if fault == "send" else block)
        previous.sendall(b"ok")
        number += 1


role, path, *rest = sys.argv[1:]
following = None
if role != "sink":
    following = socket.socket()
    following.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    following.connect((rest.pop(0), PORT))
if role == "source":
    with open(path, "rb", buffering=0) as source:
        while block := source.read(BLOCK_BYTES):
            send_on(following, block)
else:
    serve(path, following, rest[0] if rest else None)
