"""Recordings to exchanges; one module a format. `formats.FORMATS` lists them.

A run is read in two steps, so that memory stays flat: `index` surveys every file and sorts the parts by test, and
`formats.read` later loads one test's exchanges. A reader is a module with two functions.

`survey(candidate) -> Survey | None`
- Tells its format by the file's bytes, from `candidate.opening` where it can, and returns None for any other file.
- Returns a `Part` for each test in the file. Its `title` is the same in every run, or None where only the file's name
  tells the test. Its `digest` is a checksum of the traffic, and 0 only where there is none. Its `exchanges` is about
  how many calls it has; without that, a long test is compared in one process.
- Lists in `attached` the files that hold its bodies, and counts in `skipped` whatever it passes over.

`read(store, part, assets) -> Iterable[Exchange]`
- Gives the part's calls in order of time. It may run in another process than `survey`, and more than once. Where it
  yields them, a long test's bodies are never in memory together.
- Gives upper-case methods, absolute URLs, lower-case header names, and `NO_RESPONSE` for a call without an answer.
- May share one map of headers among exchanges, since nothing changes an exchange.
- Leaves bodies as bytes, compressed or not, and sets `transcoded` where the recorder stored them as UTF-8. A socket's
  are made by `bodies.messages.pack`. Without `assets`, it need not load those of the role "asset".
- Never lets a missing body pass for an empty one: `lost` says why it is missing, and how to record it.
- Leaves no call out for being unimportant. It sets `role` and `incidental`, and the comparison counts them.

Both open files only through the `Store`, which holds them to the limits. Both raise ValueError for a damaged file of
their own format, with the place and the cause but not the file's name; such a file denies the run its verdict.

`formats.read` then does what is the same for every format: it gives a 304 its cached body, and joins the calls of a
Socket.IO session. A new reader gets a real recording in `tests/recordings/` and a target in `tests/readers/fuzz.py`.
"""
