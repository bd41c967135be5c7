"""A sampled frame has the loops around its line, and the real name of what it calls."""

import pytest

from sampled import JOBS, VERSIONS, Samples, find_python
from tracing import Job

# Each function stays in one call, on a thread of its own, and ends with what that call is.
CALLS = """
def plain():
    time.sleep(STAY)  # time.sleep

def aliased():
    from time import sleep as concatenate
    concatenate(STAY)  # time.sleep

def misleading(sleep=select.select):
    sleep([], [], [], STAY)  # select.select

def computed(table={"a": [time.sleep]}):
    [1, 2, {3: (table["a"][0])(STAY)}]  # time.sleep

def starred():
    getattr(time, "sle" + "ep")(*[STAY], **{})  # time.sleep

def wrapped():
    functools.partial(time.sleep, STAY)()  # time.sleep

def method():
    held.acquire(timeout=STAY)  # _thread.lock.acquire

def bound(wait=held.acquire):
    wait(True, STAY)  # _thread.lock.acquire

def inherited():
    type("Mine", (queue.SimpleQueue,), {})().get(True, STAY)  # _queue.SimpleQueue.get

def native_class():
    list(map(time.sleep, [STAY]))  # list

def in_handler():
    for _ in "a":
        try:
            raise KeyError
        except KeyError as error:
            with contextlib.suppress():
                time.sleep(STAY)  # time.sleep

def in_generator():
    next(time.sleep(STAY) for _ in "a")  # time.sleep

def specialised(stay=STAY):
    for turn in range(3000):
        select.select([], [], [], stay * is_last(turn))  # select.select

def with_long_arguments():
    LONG_LINE
    time.sleep(STAY)  # time.sleep

def no_call(pause=time.sleep):
    for _ in map(pause, [STAY]):  #
        pass
""".replace("LONG_LINE", "; ".join(f"v{i} = {i}.5" for i in range(300)))

# These end with how many loops are around the call.
LOOPS = """
def nested():
    for _ in "a":
        turns = 0
        while turns < 1:
            turns += 1
            for _ in "b":  # innermost
                time.sleep(STAY)  # 3

def after_a_loop():
    for _ in "ab":
        pass
    time.sleep(STAY)  # 0

def after_a_handler():
    for _ in "a":
        try:
            raise KeyError
        except KeyError:
            pass
        time.sleep(STAY)  # 1

def comprehension():
    [time.sleep(STAY) for _ in "a"]  # 1

def on_the_way_out():
    for _ in "a":
        time.sleep(STAY)  # 0
        break

def in_turn():
    for wait in (first_turn.acquire, functools.partial(time.sleep, STAY)):
        wait()  # 1
"""

SCRIPT = f"""\
import contextlib, functools, os, queue, select, sys, threading, time
sys.path.append({str(JOBS)!r})
import looks
STAY, held, first_turn, is_warm = 600, threading.Lock(), threading.Lock(), threading.Event()
held.acquire(), first_turn.acquire()
{CALLS}{LOOPS}
functions = [value for value in vars().values() if type(value) is type(plain)]
def is_last(turn):
    return turn == 2999 and not is_warm.set()
for function in functions:
    threading.Thread(target=function).start()
is_warm.wait()
looks.wait_for_rounds(6)
first_turn.release()
looks.wait_for_rounds(20)
os._exit(0)
"""


def comments_in(part):
    """By line of the script."""
    lines = SCRIPT.splitlines()
    first = SCRIPT[: SCRIPT.index(part)].count("\n")
    chosen = list(enumerate(lines, 1))[first : first + part.count("\n")]
    return {number: line.partition("#")[2].strip() for number, line in chosen if "#" in line}


@pytest.fixture(scope="module", params=VERSIONS)
def stays(request, tmp_path_factory):
    """By line, the job's innermost frames in which a thread was asleep."""
    python = find_python(request.param) or pytest.skip(f"there is no Python {request.param}")
    job = Job(tmp_path_factory.mktemp("callees"))
    (job.directory / "job.py").write_text(SCRIPT)
    job.record(python, "-B", "job.py")
    found = {}
    for sample in Samples(job).all:
        frame = sample["frames"][0] if sample["frames"] else {}
        if frame.get("file", "").endswith("job.py") and sample["doing"] in ("sleep", "lock"):
            found.setdefault(frame["line"], []).append(frame)
    return found


def test_the_callee_is_what_is_called_and_not_what_the_line_calls_it(stays):
    expected = comments_in(CALLS)
    assert {line: stays[line][-1]["callee"] for line in expected} == expected


def test_a_line_that_calls_two_functions_has_both(stays):
    callees = {frame["callee"] for frame in stays[max(comments_in(LOOPS))]}
    assert callees == {"time.sleep", "_thread.lock.acquire"}


def test_only_the_loops_that_a_line_can_come_round_in_count(stays):
    comments = comments_in(LOOPS)
    expected = {line: int(count) for line, count in comments.items() if count.isdigit()}
    assert {line: stays[line][-1]["loops"] for line in expected} == expected
    innermost = min(comments)
    assert stays[innermost + 1][0]["loop_line"] == innermost
