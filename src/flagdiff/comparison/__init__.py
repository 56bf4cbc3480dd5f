"""Recordings to findings, in pure stages: `pairing`, `observe`, `profile`, `judge`, and `findings` to word the rest."""
