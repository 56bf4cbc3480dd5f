"""Wires reading, comparing and the gate together. Every front door goes through `api`."""
