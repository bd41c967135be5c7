import pytest

pytest.register_assert_rewrite("experiments", "tracing", "marking")


@pytest.fixture
def job(tmp_path):
    from tracing import Job

    return Job(tmp_path)
