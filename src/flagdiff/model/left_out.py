"""Why recorded calls take no part. Reports count calls under these phrases, and the gate looks for some of them."""

EXCLUDED = "excluded by the settings"
NO_ANSWER = "got no response on either side"
POLLED = "rounds of a poll that only waited or repeated"
CHAOS = "affected by chaos"
PAGE_ASSETS = "scripts, styles, images and fonts of pages"
FAKED = "faked by the test"
ONE_SIDED = {direction: f"{direction}bound calls, which one run did not record" for direction in ("in", "out")}
OUTSIDE = "links that lead out of the run"
