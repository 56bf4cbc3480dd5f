"""The GitHub Action: from a job's inputs and artifacts to a comment, outputs and an exit code."""
