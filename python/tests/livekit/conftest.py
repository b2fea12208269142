import pytest
import virtual_time  # noqa: F401


@pytest.fixture(autouse=True)
def fail_on_swallowed_faults(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.name == "turnscope_agents"] == []
