"""The complete workflows in the README and the docs."""

import re

from support import ROOT

ACTION, COMPOSITE = "OWNER/flagdiff@v1", "OWNER/flagdiff/composite@v1"


def workflows():
    """By page and heading."""
    found = {}
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        text = page.read_text()
        for block in re.finditer(r"^```ya?ml\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if re.search(r"^jobs:", block[1], re.MULTILINE):
                heading = re.findall(r"^#+ (.*)", text[: block.start()], re.MULTILINE)[-1]
                name = re.sub(r"\W+", "-", f"{page.stem} {heading}").lower()
                found[f"{name}-{len(found)}" if name in found else name] = block[1]
    return found
