"""Bytes that are compared by their digest."""

import hashlib

from flagdiff.model.values import Binary


def digest(data: bytes) -> Binary:
    return Binary(len(data), hashlib.sha256(data).hexdigest())
