"""The web page for projects: a small server on loopback, and the report's own scripts with a few more."""
