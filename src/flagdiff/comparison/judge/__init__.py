"""One observation and the profile, to a verdict on each difference.

`flow`, `clock`, `variation` and `look` each say what they know of a difference; only `judge` makes a verdict of that.
"""
