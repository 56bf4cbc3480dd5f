"""The files that users keep: settings, baselines and reports."""
