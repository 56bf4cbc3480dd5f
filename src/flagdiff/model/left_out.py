"""Why recorded calls take no part. Reports count calls under these phrases, and the gate looks for some of them."""

EXCLUDED = "excluded by the settings"
NO_ANSWER = "got no response on either side"
POLLED = "rounds of a poll that only waited or repeated"
INCIDENTAL = "prefetches, heartbeats, and calls that were cut off or typed over"
SOCKETS = "WebSockets, which the settings switch off"
OTHER_STATUS = "answered with another class of status, so that their bodies have no counterpart"
ONLY_THE_STATUS = "only its status is compared"  # an endpoint's note
CHAOS = "affected by chaos"
PAGE_ASSETS = "scripts, styles, images and fonts of pages"
FAKED = "faked by the test"
ONE_SIDED = {direction: f"{direction}bound calls, which one run did not record" for direction in ("in", "out")}
OUTSIDE = "links that lead out of the run"
