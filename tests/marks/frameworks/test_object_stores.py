"""Real clients against a real S3 server, and against a plain web server."""

import collections
import logging
import os
import threading
import time

import pytest

from harness import feedscope_json
from jobs.object_server import make_certificate, serving
from probing import python
from remote import ENVIRONMENT, objects, requests_of, stored_bytes


@pytest.fixture
def s3(job):
    """moto over TLS, 10 ms away. `sent` has the bytes of each GET's body, by path."""
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto, sent = DomainDispatcherApplication(create_backend_app), collections.Counter()

    def far_away(request, respond):
        time.sleep(0.01)
        body = b"".join(moto(request, respond))
        if request["REQUEST_METHOD"] == "GET" and request["PATH_INFO"].endswith(".jpg"):
            sent[request["PATH_INFO"]] += len(body)
        return [body]

    certificate = make_certificate(job.directory)
    server = make_server("127.0.0.1", 0, far_away, True, ssl_context=(certificate, certificate))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    server.url, server.sent = f"https://127.0.0.1:{server.port}", sent
    server.environment = {"AWS_ENDPOINT_URL": server.url, "AWS_CA_BUNDLE": certificate}
    yield server
    server.shutdown()


def test_objects_bytes_equal_the_s3_servers(job, s3):
    script = """
    import os, boto3, requests, s3fs
    client = boto3.client("s3")
    client.create_bucket(Bucket="data")
    for name in ("whole", "range", "signed", "cat", "file"):
        client.put_object(Bucket="data", Key=f"{name}.jpg", Body=os.urandom(70_000))
    client.list_objects_v2(Bucket="data")
    client.get_object(Bucket="data", Key="whole.jpg")["Body"].read()
    client.get_object(Bucket="data", Key="range.jpg", Range="bytes=10-1009")["Body"].read()
    for seconds in (100, 200):
        wanted = {"Bucket": "data", "Key": "signed.jpg"}
        url = client.generate_presigned_url("get_object", wanted, seconds)
        requests.get(url, verify=os.environ["AWS_CA_BUNDLE"])
    store = s3fs.S3FileSystem()
    store.cat_file("data/cat.jpg")
    with store.open("data/file.jpg", block_size=20_000, cache_type="readahead") as file:
        file.seek(30_000)
        file.read(100)
    """
    python(job, script, env={**os.environ, **ENVIRONMENT, **s3.environment})
    seen = {path[len(s3.url) :]: row["bytes_read"] for path, row in objects(job).items()}
    assert seen == dict(s3.sent)
    assert len(seen) == 5
    assert {row["size"] for row in objects(job).values()} == {70_000}
    assert {row["category"] for row in objects(job).values()} == {"dataset"}
    fetched = [row for row in requests_of(job) if row["op"] == "read"]
    assert min(float(row["first_byte_seconds"]) for row in fetched) >= 0.01
    assert not any(word in stored_bytes(job) for word in (b"Signature=", b"dummy"))
    assert job.summary()["probe_notes"] == []


def test_every_client_reports_its_requests(job):
    script = """
    import asyncio, os, aiohttp, fsspec, gcsfs, httpx2, huggingface_hub, requests
    URL = os.environ["URL"]
    KINDS = ("plain", "plain,again", "chunked", "unsized")

    with requests.Session() as session, httpx2.Client() as client:
        for kind in KINDS:
            session.get(f"{URL}/{kind}/5000/requests.jpg")
            client.get(f"{URL}/{kind}/5000/httpx.jpg")

    async def fetch():
        async with aiohttp.ClientSession() as session, httpx2.AsyncClient() as client:
            for kind in (*KINDS, "large"):
                size = 5_000_000 if kind == "large" else 5000
                async with session.get(f"{URL}/{kind}/{size}/aiohttp.jpg") as reply:
                    await reply.read()
                await client.get(f"{URL}/{kind}/{size}/async-httpx.jpg")

    asyncio.run(fetch())
    fsspec.filesystem("http").cat_file(f"{URL}/plain/5000/fsspec.jpg", 10, 500)
    huggingface_hub.get_session().get(f"{URL}/moved/plain/5000/hub.parquet", follow_redirects=True)
    store = gcsfs.GCSFileSystem(token="anon", endpoint_url=f"{URL}/plain/5000", project="dummy")
    store.cat_file("bucket/gcsfs.jpg", 0, 4000)
    """
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false"}
    with serving() as server:
        variables = {"URL": server.url, "HF_ENDPOINT": server.url, **quiet, **ENVIRONMENT}
        python(job, script, env={**os.environ, **variables})
    fetched = [row for row in requests_of(job) if row["op"] == "read"]
    assert [
        (
            row["path"][len(server.url) :].removeprefix("/moved"),
            int(row["offset"]),
            int(row["bytes"]),
        )
        for row in fetched
    ] == server.log
    assert len(fetched) >= 21
    # Each of the first four clients connects once, and two of them again after "unsized".
    assert sum(row["op"] == "connect" for row in requests_of(job)) == 4 + 2 + 3
    endpoints = feedscope_json("endpoints", job.trace)["endpoints"]
    assert [row["endpoint"] for row in endpoints] == [server.url.partition("//")[2]]
