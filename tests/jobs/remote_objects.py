"""Jobs that fetch their samples from object_server.py. The first argument names one."""

import functools
import http.client
import os
import random
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from common import FIXED, train
from torch.utils.data import DataLoader, IterableDataset
from torch_data import WORKERS, own_share

URL = os.environ["SERVER_URL"]
idle_connections = []


def get(path, keeps_connection=True):
    connection = (idle_connections or [http.client.HTTPConnection(URL[len("http://") :])]).pop()
    for attempt in range(5):
        connection.request("GET", path)
        with connection.getresponse() as response:
            body = response.read()
        if response.status == 200:
            break
        time.sleep(0.02 * 2**attempt)
    if keeps_connection:
        idle_connections.append(connection)
    return len(body)


def loader(collate, length=256):
    return DataLoader(range(length), 8, shuffle=True, collate_fn=collate, **WORKERS)


def one_by_one():
    def collate(keys):
        with ThreadPoolExecutor(8 if FIXED else 1) as pool:
            return list(pool.map(get, [f"/delay20/9000/{key}.jpg" for key in keys]))

    train(loader(collate), 1, 0.03)


def throttled():
    options = "plain" if FIXED else "refuse1"
    train(loader(lambda keys: [get(f"/{options}/9000/{key}.jpg") for key in keys]), 1, 0.02)


def reconnects():
    """A delay in connecting stands for the handshakes with a distant server."""
    connect = socket.create_connection

    def connect_slowly(*arguments):
        time.sleep(0.02)
        return connect(*arguments)

    socket.create_connection = connect_slowly
    train(loader(lambda keys: [get(f"/plain/9000/{key}.jpg", FIXED) for key in keys]), 1, 0.02)


def uncached():
    fetch = functools.cache(get) if FIXED else get
    batches = DataLoader(range(64), 8, True, collate_fn=lambda keys: [fetch(name(k)) for k in keys])
    name = "/plain/9000/{}.jpg".format
    train(batches, 3, 0.05)


def reads_ahead():
    import fsspec

    def collate(keys):
        options = {"cache_type": "none"} if FIXED else {"block_size": 16 << 20}
        with fsspec.filesystem("http").open(f"{URL}/plain/{1 << 32}/rows.bin", **options) as file:
            return [(file.seek(key << 25), len(file.read(4096))) for key in keys]

    train(loader(collate, 128), 1, 0.05)


class Shards(IterableDataset):
    def __iter__(self):
        paths = [f"/plain/200000/train-{number:03}.tar" for number in range(16)]
        paths = own_share(paths) if FIXED else paths
        return map(get, random.sample(paths, len(paths)))


def unsplit():
    train(DataLoader(Shards(), 4, **WORKERS), 2, 0.01)


def native():
    """To pyarrow's S3 client, the options are a bucket's name."""
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull)
    from pyarrow import fs

    store = fs.S3FileSystem(
        access_key="dummy", secret_key="dummy", region="us-east-1", endpoint_override=URL
    )

    def collate(keys):
        with store.open_input_file(f"delay20/9000/{keys[0]}.jpg") as file:
            return len(file.read())

    train(DataLoader(range(512), 8, shuffle=True, collate_fn=collate), 1, 0.01)


globals()[sys.argv[1]]()
