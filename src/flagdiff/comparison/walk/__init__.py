"""Everything that differs between two bodies, before any of it is judged."""
