"""What a suite and the proxy agree on. The pytest plugin loads this in every session, so it imports nothing."""

URL_VARIABLE = "FLAGDIFF_URL"  # the proxy, with the target's path
OUT_VARIABLE = "FLAGDIFF_OUT"  # the folder of the run
TEST_HEADER = "Flagdiff-Test"  # percent-encoded
TEST_PATH = "/.flagdiff/test"  # a PUT names the test of the calls that follow without the header
