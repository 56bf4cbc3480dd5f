"""What counts as proof that the flag took effect."""

import pytest
from support import call, compare


@pytest.mark.parametrize(("control", "verdict"), [((1, 1), "pass"), ((3, 3), "error"), ((1, 3), "error")])
def test_only_what_the_control_holds_steady_on_a_route_is_proof(tmp_path, control, verdict):
    off, on, control = (
        [call(f"GET /thing?page={page}", {"shard": shard}) for page, shard in enumerate(shards)]
        for shards in ((1, 1), (2, 2), control)
    )
    assert compare(tmp_path, off, on, control=control, config='[flag]\nfield = "shard"').verdict == verdict


@pytest.mark.parametrize("proof", ['field = "tookMs"', 'header = "x-request-id"'])
def test_a_stopwatch_or_a_request_id_is_no_proof(tmp_path, proof):
    off, on = ([call(body={"tookMs": took}, headers={"X-Request-Id": f"r{took}"})] for took in (7, 12))
    (error,) = compare(tmp_path, off, on, config=f"[flag]\n{proof}").errors
    assert "Generated values" in error
