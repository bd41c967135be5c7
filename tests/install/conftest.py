"""A copy of the checkout to install from, and a clean Debian root to install into."""

import os
import shutil

import pytest

from harness import ROOT
from installing import open_folder, run


@pytest.fixture(scope="session")
def folder():
    with open_folder() as made:
        yield made


@pytest.fixture
def checkout(folder):
    run("git", "clone", "--quiet", ROOT, folder / "checkout")
    yield folder / "checkout"
    shutil.rmtree(folder / "checkout", ignore_errors=True)


@pytest.fixture(scope="session")
def minimal_debian(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    root = tmp_path_factory.mktemp("debian") / "root"
    run("debootstrap", "--variant=minbase", os.environ.get("DEBIAN_SUITE", "bookworm"), root)
    shutil.copy("/etc/hosts", root / "etc")
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # starts no service
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    (root / "etc/dpkg/dpkg.cfg.d/unsafe").write_text("force-unsafe-io\n")
    yield root
    shutil.rmtree(root)


@pytest.fixture
def debian(minimal_debian):
    root = minimal_debian.with_name("copy")
    run("cp", "-a", minimal_debian, root)
    mounts = {"proc": root / "proc", "tmpfs": root / "dev/shm", "devpts": root / "dev/pts"}
    for kind, place in mounts.items():
        run("mount", "-t", kind, kind, place)
    yield root
    run("umount", "--lazy", *mounts.values())
    shutil.rmtree(root)
