"""Finding and choosing problems, and reading problem.json."""

import json

import pytest

from harness import ROOT
from problem_folders import problems, rows, write_problem


def test_with_no_folder_the_shipped_problems_are_found(tmp_path):
    shipped = {path.parent.name for path in ROOT.glob("problems/*/buggy.py")}
    listed = rows(tmp_path, "list")
    assert shipped
    assert set(listed) == shipped
    assert all(name.startswith(row["cause"]) for name, row in listed.items())


def test_each_shipped_problem_has_its_lines_and_its_fix():
    for path in ROOT.glob("problems/*/problem.json"):
        labels, program = json.loads(path.read_text()), (path.parent / "buggy.py").read_text()
        assert labels["fix_words"], path
        assert labels["faulty_lines"], path
        assert [part for part in labels["faulty_lines"] if part not in program] == [], path


def test_pairs_are_told_by_their_names_in_folders_grouped_by_version(tmp_path):
    for folder, names in {
        "tf2.5/API_NUE_1": "buggy1 fixed1 buggy2 fixed2 tf_xla2 profile/buggy1_profile",
        "tf2.5/2_model_ccg": "buggy fixed_a fixed_b tf_xla profile/buggy_profile",
        "tf1.15/Data_IDT_3": "buggy_1 buggy_2 fixed profile/buggy_profile_2",
        "tf1.15/Other": "buggy fixed",
        ".git/API_NUE_4": "buggy fixed",
    }.items():
        files = {"buggy.py": None, "fixed.py": None, **{f"{n}.py": "" for n in names.split()}}
        write_problem(tmp_path / "all" / folder, files=files)
    keys = ("cause", "buggy", "fixed", "has_xla", "has_profile")
    assert {n: tuple(r[k] for k in keys) for n, r in rows(tmp_path, "list", "all").items()} == {
        "tf1.15/Data_IDT_3:1": ("Data_IDT", "buggy_1.py", "fixed.py", False, False),
        "tf1.15/Data_IDT_3:2": ("Data_IDT", "buggy_2.py", "fixed.py", False, True),
        "tf1.15/Other": (None, "buggy.py", "fixed.py", False, False),
        "tf2.5/2_model_ccg:a": ("Model_CCG", "buggy.py", "fixed_a.py", True, True),
        "tf2.5/2_model_ccg:b": ("Model_CCG", "buggy.py", "fixed_b.py", True, True),
        "tf2.5/API_NUE_1:1": ("API_NUE", "buggy1.py", "fixed1.py", False, True),
        "tf2.5/API_NUE_1:2": ("API_NUE", "buggy2.py", "fixed2.py", True, False),
    }


def test_problems_are_chosen_by_name_cause_and_kind(tmp_path):
    write_problem(tmp_path / "all/API_NUE_one", quick=True)
    write_problem(tmp_path / "all/API_NUB_two", held_out=True)
    write_problem(tmp_path / "all/Data_IDI_three")
    for options, chosen in {
        "--name two --name *ee": {"two", "three"},
        "--cause api": {"one", "two"},
        "--cause API_NUB": {"two"},
        "--quick": {"one"},
        "--held-out": {"two"},
        "--no-held-out --cause API": {"one"},
    }.items():
        names = rows(tmp_path, "list", "all", *options.split())
        assert {name.split("_")[-1] for name in names} == chosen
    assert list(rows(tmp_path, "list", "all/API_NUE_one/")) == ["API_NUE_one"]
    for arguments, message in {
        "all --name one --name for": "no problem has the name 'for'",
        "all --quick --held-out": "none of the 3 problems",
        "scratch": "no folder under scratch has a buggy.py",
        "all/API_NUE_one/buggy.py": "is a file",
        "nowhere": "No such file",
    }.items():
        assert message in problems(tmp_path, "list", *arguments.split(), status=1).stderr


def test_a_defect_is_named_and_hides_no_other_problem(tmp_path):
    defects = {
        '{"memory_limt": "1G"}': 'did you mean "memory_limit"',
        '{"memory_limit": "lots"}': '"memory_limit" takes a size',
        '{"symptom": "sluggish"}': "slow, growing, leak",
        '{"quick": "yes"}': "true or false",
        '{"quick": true, "quick": false}': "twice",
        '{"doc_status": 1}': "needs the page",
        '{"doc_url": "javascript:alert(1)"}': "https://",
        '{"prepare": "absent.py"}': "a script in the problem's folder",
        '{"environments": {"buggy": ["--target=x"]}}': "pip requirements",
        "[]": "not an object",
        '{"quick": ': "problem.json",
    }
    for number, text in enumerate(defects):
        write_problem(tmp_path / f"all/{number}", files={"problem.json": text})
    write_problem(tmp_path / "all/half", files={"fixed.py": None})
    write_problem(tmp_path / "all/whole", _comment="a note")
    listed = rows(tmp_path, "list", "all", status=1)
    for number, message in enumerate(defects.values()):
        assert message in listed[str(number)]["defect"]
    assert listed["half"]["defect"] == "buggy.py has no fixed program beside it"
    assert listed["whole"]["defect"] is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(tmp_path, encoding):
    text = json.dumps({"symptom": "leak", "memory_limit": "900M"}, indent=2).replace("\n", "\r\n")
    (write_problem(tmp_path / "one") / "problem.json").write_bytes(text.encode(encoding))
    row = rows(tmp_path, "list", "one")["one"]
    assert (row["symptom"], row["memory_limit_bytes"]) == ("leak", 900 << 20)
