import pytest

from compatibility.surface import PARTS, pinned
from support.program import SANITIZED


@pytest.mark.parametrize("part", PARTS)
def test_what_was_public_still_is(part):
    if SANITIZED and part == "java":
        pytest.skip("a JVM cannot run under the sanitizers")
    promised, present = pinned()[part], set(PARTS[part]())
    assert sorted(promised - present) == [], "programs may rely on these"
    assert sorted(present - promised) == [], (
        "if these are to stay for ever, ./run generate pins them"
    )
