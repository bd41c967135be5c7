"""The quick subset of the shipped problems, really run and assessed."""

import json
import sys

from harness import feedscope


def test_the_quick_problems_reproduce_and_are_diagnosed(tmp_path):
    words = ["problems", "assess", "--quick", "--reproduce", "--results", tmp_path]
    feedscope(*words, "--technique=feedscope", "--python", sys.executable, timeout=600)
    rows = json.loads((tmp_path / "assessment.json").read_text())["problems"]
    assert [row["feedscope_status"] for row in rows] == [1, 1, 1]
