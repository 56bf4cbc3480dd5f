"""One test in two runs, to an observation: its pairs of calls, and all that differs in them. Nothing is judged here."""
