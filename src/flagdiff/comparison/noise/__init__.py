"""Decides whether a difference is noise, and for which reason, or else which kind of finding it is.

A check for one pair of values goes in `values.CHECKS`; reasons that take a whole endpoint are in `judge`.
"""
