import re
from pathlib import Path

from turnscope_agents.convention import SCOPE, TAG_PREFIX, Attribute, Event, Span


def test_every_name_is_one_that_the_server_reads():
    known = set(re.findall(r'"([^"]+)"', (Path(__file__).parents[2] / "kit/convention.ts").read_text()))
    names = {value for group in (Span, Event, Attribute) for key, value in vars(group).items() if key.isupper()}

    assert names | {SCOPE, TAG_PREFIX} <= known
