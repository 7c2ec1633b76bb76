"""A program written against a release works in every later one.

Each api_<commit>.json is what public_api.py printed on that release, and is never edited.
"""

import json
from pathlib import Path

import pytest
from public_api import public_api

RECORDS = sorted(Path(__file__).parent.glob("api_*.json"))


def parse(parameters):
    split = (parameter.replace("=", " ", 1).split(" ", 2) for parameter in parameters)
    return [(kind, name, default) for kind, name, *default in split]


def takes_the_same_calls(released, current):
    """Parameters may be added if they have defaults, and may gain a default or a keyword."""
    unmatched = dict(enumerate(parse(current)))
    for position, (kind, name, default) in enumerate(parse(released)):
        for index, (new_kind, new_name, new_default) in unmatched.items():
            same_place = index == position or kind in ("KEYWORD_ONLY", "VAR_KEYWORD")
            same_name = new_name == name or kind.startswith(("POSITIONAL_ONLY", "VAR_"))
            same_kind = new_kind == kind or (
                new_kind == "POSITIONAL_OR_KEYWORD" and not kind.startswith("VAR_")
            )
            if same_place and same_name and same_kind and default in ([], new_default):
                del unmatched[index]
                break
        else:
            return False
    return all(default or kind.startswith("VAR_") for kind, _, default in unmatched.values())


def breaks(released, current):
    if current is None or released.get("value") != current.get("value"):
        return True
    if not set(released.get("bases", ())) <= set(current.get("bases", ())):
        return True
    parameters = released.get("parameters")
    return bool(parameters) and not takes_the_same_calls(parameters, current.get("parameters", ()))


def test_nothing_of_a_release_is_gone_or_changed():
    current = public_api()
    assert RECORDS
    for record in RECORDS:
        released = json.loads(record.read_text())
        assert [name for name, facts in released.items() if breaks(facts, current.get(name))] == []


X, Y, STREAM = "POSITIONAL_OR_KEYWORD x", "POSITIONAL_OR_KEYWORD y=1", "KEYWORD_ONLY stream=None"


@pytest.mark.parametrize(
    ("current", "is_compatible"),
    [
        ([X, Y, STREAM], True),
        ([f"{X}=0", Y, "KEYWORD_ONLY dtype=None", STREAM], True),
        ([X, Y, "POSITIONAL_OR_KEYWORD stream=None"], True),
        ([X, Y], False),
        ([Y, X, STREAM], False),
        (["POSITIONAL_OR_KEYWORD a", Y, STREAM], False),
        (["POSITIONAL_ONLY x", Y, STREAM], False),
        ([X, "POSITIONAL_OR_KEYWORD y=2", STREAM], False),
        ([X, Y, STREAM, "KEYWORD_ONLY dtype"], False),
    ],
)
def test_the_comparison_of_signatures(current, is_compatible):
    assert takes_the_same_calls([X, Y, STREAM], current) == is_compatible
