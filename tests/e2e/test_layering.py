"""A folder of src/ includes only folders below it."""

import re

from harness import ROOT

FORBIDDEN = {("capture", "bench"), ("capture", "dataset")}
# Analysis is handed records, and knows no file format.
FORMAT_HEADERS = re.compile(r"trace/(format|columns|reader|writer|loader|directory)\.h")


def test_includes_point_down():
    order = re.findall(r"add_subdirectory\(src/(\w+)\)", (ROOT / "CMakeLists.txt").read_text())
    assert sorted(order) == sorted(path.name for path in (ROOT / "src").iterdir())
    for path in (ROOT / "src").rglob("*.[ch]"):
        folder = path.relative_to(ROOT / "src").parts[0]
        for header in re.findall(r'#include "(\w+/[^"]+)"', path.read_text()):
            other = header.split("/")[0]
            assert order.index(other) <= order.index(folder), (path, header)
            assert (folder, other) not in FORBIDDEN, (path, header)
            assert folder != "analysis" or not FORMAT_HEADERS.match(header), (path, header)
