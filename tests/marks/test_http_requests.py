"""Requests through http.client are operations on objects, and hold no secret."""

import csv
import io
import os
import subprocess
import sys

import pytest

from harness import feedscope, feedscope_json
from jobs.object_server import make_certificate, serving
from probing import python
from remote import ENVIRONMENT, objects, requests_of, stored_bytes

JOB = """
import http.client, os, urllib.error, urllib.request
from feedscope import marks
URL = os.environ["URL"]

def get(path, data=None, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(URL + path, data, headers)) as reply:
            return len(reply.read())
    except urllib.error.HTTPError as error:
        error.close()
"""


@pytest.fixture
def server():
    with serving() as running:
        yield running


def run(job, server, script, options=(), **variables):
    environment = {**os.environ, **ENVIRONMENT, "URL": server.url, **variables}
    return python(job, JOB + script, env=environment, options=options)


@pytest.mark.parametrize("is_secure", [False, True])
def test_each_request_has_its_range_bytes_status_and_first_byte(job, is_secure):
    certificate = make_certificate(job.directory) if is_secure else None
    script = """
get("/delay30/5000/a.jpg")
get("/plain/9000/b.tar", Range="bytes=100-299")
get("/chunked/7000/c.jpg")
get("/unsized/3000/d.jpg")
while not get("/refuse2/400/e.jpg"):
    pass
get("/moved/plain/600/f.jpg")
"""
    with serving(certificate) as server:
        run(job, server, script, SSL_CERT_FILE=certificate or "")
    fetched = [row for row in requests_of(job) if row["op"] == "read"]
    keys = ("offset", "bytes", "status", "retries")
    assert [
        (row["path"][len(server.url) :], *(int(row[key]) for key in keys)) for row in fetched
    ] == [
        ("/delay30/5000/a.jpg", 0, 5000, 200, 0),
        ("/plain/9000/b.tar", 100, 200, 206, 0),
        ("/chunked/7000/c.jpg", 0, 7000, 200, 0),
        ("/unsized/3000/d.jpg", 0, 3000, 200, 0),
        ("/refuse2/400/e.jpg", 0, 400, 200, 2),
        ("/moved/plain/600/f.jpg", 0, 600, 200, 0),
    ]
    assert 0.03 <= float(fetched[0]["first_byte_seconds"]) <= float(fetched[0]["seconds"])
    others = [(row["path"], row["status"]) for row in requests_of(job) if row["op"] == "request"]
    assert others == [(server.url, "503"), (server.url, "503"), (server.url, "302")]
    assert sum(row["op"] == "connect" for row in requests_of(job)) == 9

    summary = job.summary()
    assert objects(job)[f"{server.url}/plain/9000/b.tar"]["size"] == 9000
    assert summary["downloaded_bytes"] == sum(size for _, _, size in server.log)
    assert summary["layers"]["object"]["bytes_read"] == summary["downloaded_bytes"]
    local = [summary["layers"].get(name, {"bytes_read": 0}) for name in ("posix", "stdio")]
    assert summary["bytes_read"] == sum(layer["bytes_read"] for layer in local)
    assert summary["complete"]


def test_a_reply_that_is_dropped_counts_what_was_taken(job, server):
    run(job, server, 'with urllib.request.urlopen(URL + "/plain/900000/a.tar") as r: r.read(1000)')
    (row,) = [row for row in requests_of(job) if row["op"] == "read"]
    assert (row["bytes"], row["bytes_asked"]) == ("1000", "900000")


def test_no_secret_is_stored(job, server):
    script = """
secret = "SEC" + "RET"
for signature in range(2):
    get(f"/plain/900/a.jpg?X-Amz-Signature={secret}{signature}&X-Amz-Date={signature}")
    get(f"/plain/900/b.jpg?sv={signature}&sig={secret}{signature}")
    get(f"/plain/900/row?token={secret}{signature}&id={secret}-one", Authorization=secret)
    get(f"/plain/900/row?id={secret}-two", Cookie=secret)
get(f"/hooks/{secret}", secret.encode())
get(f"/bot{secret}/sendMessage?text={secret}")
proxy = http.client.HTTPConnection(URL.partition("//")[2])
proxy.request("GET", f"http://user:{secret}@example.invalid/{secret}")
proxy.getresponse().read()
"""
    run(job, server, script)
    names = sorted(path[len(server.url) :] for path in objects(job))
    assert [name.partition("#")[0] for name in names] == [
        f"/plain/900/{name}" for name in ("a.jpg", "b.jpg", "row", "row")
    ]
    assert {row["reads"] for row in objects(job).values()} == {2}
    hosts = {row["path"] for row in requests_of(job) if row["op"] == "request"}
    assert hosts == {server.url, "http://example.invalid"}
    assert b"a.jpg" in stored_bytes(job)
    assert b"SECRET" not in stored_bytes(job)


def test_no_network_turns_it_off(job, server):
    script = (
        'get("/plain/900/a.jpg"); print(hasattr(http.client.HTTPConnection.connect, "__wrapped__"))'
    )
    assert run(job, server, script, options=["--no-network"]).stdout == "False\n"
    assert requests_of(job) == []
    assert b"a.jpg" not in stored_bytes(job)


def test_epochs_have_coverage_order_and_their_bill(job, server):
    script = """
loader = marks.Loader()
for numbers in (range(40), range(40), range(20)):
    list(loader.epoch(get(f"/plain/1000/{number}.jpg") for number in numbers))
"""
    run(job, server, script)
    epochs = feedscope_json("epochs", job.trace)["epochs"]
    keys = ("requests", "downloaded_bytes", "coverage", "order_similarity")
    assert [[epoch[key] for key in keys] for epoch in epochs] == [
        [40, 40_000, 1, None],
        [40, 40_000, 1, 1],
        [20, 20_000, 0.5, 1],
    ]
    assert "Epoch 2 downloaded 39.1 KiB in 40 requests." in feedscope("epochs", job.trace).stdout
    chosen = feedscope_json("files", job.trace, "--include", f"{server.url}/plain/1000/3")["files"]
    assert len(chosen) == 11


def test_a_refused_connection_raises_what_it_did(job):
    script = """
import socket, traceback
with socket.create_server(("127.0.0.1", 0)) as closed:
    port = closed.getsockname()[1]
try:
    http.client.HTTPConnection("127.0.0.1", port).request("GET", "/a")
except OSError as error:
    print(type(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)])
"""
    with serving() as server:
        recorded = run(job, server, script).stdout
    environment = {**os.environ, "URL": ""}
    source = (JOB + script).replace("from feedscope import marks", "")
    assert recorded == subprocess.check_output(
        [sys.executable, "-c", source], env=environment, text=True
    )
    assert [row["status"] for row in requests_of(job) if row["op"] == "request"] == ["0"]


def test_a_native_client_has_bytes_and_time_by_endpoint(job, server):
    script = """
import socket
with socket.create_connection(("127.0.0.1", int(URL.rpartition(":")[2]))) as connection:
    request, received = b"GET /delay30,unsized/5000/a HTTP/1.1\\r\\n\\r\\n", 0
    connection.sendall(request)
    while part := connection.recv(1000):
        received += len(part)
print(len(request), received)
"""
    sent, received = map(int, run(job, server, script).stdout.split())
    (row,) = csv.DictReader(io.StringIO(feedscope("endpoints", job.trace, "--csv").stdout))
    assert (row["endpoint"], row["exchanges"]) == (server.url.partition("//")[2], "1")
    assert (int(row["bytes_sent"]), int(row["bytes_received"])) == (sent, received)
    assert 0 < float(row["first_byte_seconds"]) <= float(row["seconds"])
