"""Bytes to comparable values; one module a media type. `decoder.FORMATS` lists them."""
