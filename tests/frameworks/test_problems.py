"""The quick subset of the shipped problems, really run and assessed."""

import json
import sys

from sampled import check_recordings

from harness import feedscope

QUICK = ("--quick", "--python", sys.executable)


def test_the_quick_problems_reproduce():
    rows = json.loads(feedscope("problems", "run", *QUICK, "--json", timeout=600).stdout)[
        "problems"
    ]
    assert [(row["verdict"], row["results"]) for row in rows] == [("reproduced", "same")] * 3


def test_each_is_diagnosed_and_its_fix_is_cleared(tmp_path):
    def check(attempt):
        results = tmp_path / str(attempt)
        words = ["problems", "assess", *QUICK, "--technique=feedscope", "--results", results]
        feedscope(*words, timeout=600)
        rows = json.loads((results / "assessment.json").read_text())["problems"]
        assert [row["feedscope_status"] for row in rows] == [1, 1, 1]

    check_recordings(check)
