"""For tests of object stores: harmless settings for the clients, and reading the trace back."""

import csv
import io
import os
import struct
import subprocess

from harness import feedscope, feedscope_json

ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_GCE_CHECK": "true",
    "no_proxy": "127.0.0.1",
    "NO_PROXY": "127.0.0.1",
}


def requests_of(job):
    text = feedscope("events", job.trace, "--csv", "--layer", "object").stdout
    return list(csv.DictReader(io.StringIO(text)))


def objects(job):
    rows = feedscope_json("files", job.trace, "--layer", "object")["files"]
    return {row["path"]: row for row in rows}


def stored_bytes(job):
    """The records of every chunk, unpacked without feedscope's reader."""
    frames = b""
    for path in job.trace.glob("*.feed"):
        rest = path.read_bytes()[48:]
        while rest:
            records, operations = struct.unpack_from("<II", rest, 8)
            frames += rest[72 : 72 + records]
            rest = rest[72 + records + operations :]
    return subprocess.check_output(["zstd", "-d"], input=frames)
