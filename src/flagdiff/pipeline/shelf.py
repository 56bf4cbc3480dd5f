"""One run's recording of a long test, kept in a temporary file from which any worker can take any of its calls."""

import os
import pickle
import struct
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

from msgspec.structs import replace

from flagdiff.bodies import messages
from flagdiff.model.exchange import Exchange

_TICKET = struct.Struct("12sQI")  # stands in for a body: a mark that no body has, its offset and its size
_CALLS_A_BLOCK = 100


class Shelf(NamedTuple):
    path: str
    mark: bytes
    blocks: list[int]  # their offsets

    def take(self, positions: Iterable[int]) -> list[Exchange]:
        found = []
        with Path(self.path).open("rb", 1 << 16) as file:
            for number, some in groupby(positions, lambda at: at // _CALLS_A_BLOCK):
                file.seek(self.blocks[number])
                block = pickle.load(file)
                found += [self._whole(file, block[at % _CALLS_A_BLOCK]) for at in some]
        return found

    def _whole(self, file: IO[bytes], exchange: Exchange) -> Exchange:
        if not exchange.body.startswith(self.mark):
            return exchange
        _, offset, size = _TICKET.unpack(exchange.body)
        file.seek(offset)
        return replace(exchange, body=file.read(size))


class Shelver:
    """Takes the bodies as they are read, and then the exchanges in their final order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._mark, self._size = file, os.urandom(12), 0

    def put_body(self, exchange: Exchange) -> Exchange:
        if not exchange.body or messages.is_socket_io(exchange.url):  # a session's bodies are still to be joined
            return exchange
        ticket = _TICKET.pack(self._mark, self._size, len(exchange.body))
        self._size += self._file.write(exchange.body)
        return replace(exchange, body=ticket)

    def put(self, exchanges: list[Exchange]) -> Shelf:
        blocks = []
        for start in range(0, len(exchanges), _CALLS_A_BLOCK):
            blocks.append(self._file.tell())
            pickle.dump(exchanges[start : start + _CALLS_A_BLOCK], self._file, -1)
        return Shelf(self._file.name, self._mark, blocks)
