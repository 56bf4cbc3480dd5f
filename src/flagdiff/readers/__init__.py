"""Recordings to exchanges; one module a format. `formats.FORMATS` lists them.

A run is read in two steps, so that memory stays flat: `index` surveys every file and sorts the parts by test, and
`formats.read` later loads one test's exchanges.
"""
