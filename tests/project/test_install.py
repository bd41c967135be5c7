"""`cmake --install`, the .deb, and the files that come with them."""

import os
import re
import shlex
from pathlib import Path

import pytest

from harness import BUILD, ROOT, SANITIZED, feedscope
from installing import NOBODY, SYSTEM_PYTHON, check_main_job, libraries_of, open_folder, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="a build with sanitizers is not for installing")


@pytest.fixture(scope="module")
def prefix():
    """It has a space in its path, and has been moved since it was installed."""
    with open_folder() as folder:
        run("cmake", "--install", BUILD, "--prefix", folder / "first")
        yield (folder / "first").rename(folder / "my tools")


def test_an_ordinary_user_runs_the_main_job(prefix):
    check_main_job(prefix / "bin/feedscope")
    assert not [path for path in prefix.rglob("*") if not path.resolve().is_relative_to(prefix)]


def test_a_job_in_another_virtual_environment_is_traced(prefix):
    run(SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix.parent / "other")
    check_main_job(prefix / "bin/feedscope", prefix.parent / "other/bin/python")


def test_vanidl_says_what_to_install_and_has_its_example(prefix):
    package = prefix / "lib/feedscope/python"
    assert (package / "feedscope/vanidl/tour.py").is_file()
    program = "try: import feedscope.vanidl\nexcept ModuleNotFoundError as error: print(error)"
    message = run(SYSTEM_PYTHON, "-S", "-c", program, env={"PYTHONPATH": str(package)})
    assert "pip install pandas pyarrow" in message


def test_c_programs_build_with_pkg_config(prefix, tmp_path):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "feedscope", "feedscope-marks", env=environment)
    (tmp_path / "main.c").write_text(
        "#include <feedscope/job.h>\n#include <feedscope/marks.h>\n#include <stdio.h>\n"
        'int main(void) { printf("feedscope %s\\n", feedscope_version()); }\n'
    )
    run("cc", "main.c", *shlex.split(flags), cwd=tmp_path)
    printed = run(tmp_path / "a.out", env={"LD_LIBRARY_PATH": str(prefix / "lib")})
    assert printed == feedscope("--version").stdout


def test_the_module_gives_the_program_and_the_package_and_takes_them_back(prefix):
    linked = prefix.parent / "modules" / "feedscope"
    linked.mkdir(parents=True)
    for file in (prefix / "share/modulefiles/feedscope").iterdir():
        (linked / file.name).symlink_to(file)
    script = """
        . /usr/share/modules/init/bash
        module load feedscope && command -v feedscope
        python3 -c 'import feedscope; print(feedscope.__file__)'
        module unload feedscope && echo "$PATH"
    """
    environment = {"PATH": "/usr/bin:/bin", "MODULEPATH": str(linked.parent)}
    assert run("bash", "-c", script, env=environment, cwd="/", **NOBODY).splitlines() == [
        f"{prefix}/bin/feedscope",
        f"{prefix}/lib/feedscope/python/feedscope/__init__.py",
        "/usr/bin:/bin",
    ]


def test_the_man_page_has_each_commands_options_and_examples(prefix):
    page = prefix / "share/man/man1/feedscope.1"
    run("mandoc", "-Tlint", "-Werror", page)
    text = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=500", page))
    for name in re.findall(r"^  (\w[\w-]*(?: \w+)?)  ", feedscope("--help").stdout, re.MULTILINE):
        shown = feedscope(*name.split(), "--help").stdout
        examples = shown.partition("Examples:\n")[2].splitlines()
        assert examples, name
        for part in (*re.findall(r"^  (?:-\w, )?(--\S+)", shown, re.MULTILINE), *examples):
            assert part in text


def test_bundled_libraries_are_used_in_place_of_the_systems():
    with open_folder() as prefix:
        run("cmake", "--install", BUILD, "--prefix", prefix)
        run("cmake", "--install", BUILD, "--prefix", prefix, "--component", "libraries")
        plugins = ("lib/feedscope/hdf5.so", "lib/feedscope/images.so")
        for name in ("bin/feedscope", "lib/libfeedscope.so.0", *plugins):
            found = libraries_of(prefix / name)
            outside = {name for name, path in found.items() if prefix not in Path(path).parents}
            assert len(found) > len(outside)
            assert all(
                re.match(r"lib(c|m|pthread|resolv|gcc_s|stdc\+\+)\.so", name) for name in outside
            )
        bundled = prefix / "lib/feedscope/libraries"
        assert not list(bundled.glob("libmpi*"))
        assert (bundled / "licences/libzstd1").stat().st_size > 0
        check_main_job(prefix / "bin/feedscope")


def test_the_deb_holds_a_working_program_and_only_recommends_mpi():
    with open_folder() as folder:
        run(ROOT / "scripts/make-deb", BUILD, folder)
        (package,) = folder.glob("feedscope_*.deb")
        needs = run("dpkg-deb", "--field", package, "Depends")
        assert "libzstd1" in needs
        assert "mpi" not in needs
        assert "mpi" in run("dpkg-deb", "--field", package, "Recommends")
        run("dpkg-deb", "--extract", package, folder / "root")
        check_main_job(folder / "root/usr/bin/feedscope")
