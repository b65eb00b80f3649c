"""The examples in the README and docs/."""

import re

from support.program import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [(language, code) for language, code in found if not languages or language in languages]
