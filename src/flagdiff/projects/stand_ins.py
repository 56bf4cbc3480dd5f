"""Makes the stand-in for a credential: a value that the comparison treats alike, and that no server accepts.

The comparison asks whether two values are equal, in how many places they differ, which sort of id they are, and
whether they look random or like words. A stand-in keeps those answers. It is drawn from a key that stays on this
machine, so a guessed password cannot be checked against it.
"""

import hmac
import re
import string
from functools import lru_cache
from random import Random

from flagdiff.shapes import ids, times
from flagdiff.shapes.randomness import odds
from flagdiff.shapes.secret_looks import is_card, spans

SEPARATORS = "-_.+/=~$: "  # kept in place: they say how a token is built

_JWT = re.compile(f"({ids.JWT})", re.ASCII)
_PIECE = re.compile(r"[A-Za-z0-9]+")
_UUID_OR_PIECE = re.compile(rf"(?P<uuid>(?i:{ids.UUID}))|[A-Za-z0-9]+")
_RUN = re.compile(r"[A-Za-z]+|[0-9]+")
_ODD = re.compile(rf"[^A-Za-z0-9{re.escape(SEPARATORS)}]")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_ANY = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_ONLY_HEX = (string.digits, "abcdef", "ABCDEF")
_ONLY_ULID = ("01234567", "89", "ABCDEFGHJKMNPQRSTVWXYZ")
_SYLLABLES = ("bcdfghllmnnprrssttv", "aaeeeiioou")
_LEAST_WORD, _TRIES, _LONGEST_MARK = 4, 60, 40
_SURELY_A_WORD, _SURELY_RANDOM = -6, 10  # on `odds`; past these, nothing turns on how far


class StandIns:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self.of = lru_cache(maxsize=1 << 12)(self._of)
        self._table = lru_cache(maxsize=1 << 14)(self._draw_table)

    @property
    def key_id(self) -> str:
        return self.digest(b"")[:12]

    def digest(self, data: bytes) -> str:
        return hmac.digest(self._key, b"digest " + data, "sha256").hex()

    def with_jwts_spoilt(self, text: str) -> str:
        """A JWT's claims are compared, so they stay. Its signature is what a server goes by."""

        def spoil(token: re.Match[str]) -> str:
            claims, _, signature = token[0].rpartition(".")
            return f"{claims}.{''.join(self._chance('signature', signature).choices(''.join(_ANY), k=len(signature)))}"

        return _JWT.sub(spoil, text) if "eyJ" in text else text

    def _of(self, secret: str) -> str:
        """One character for each of the secret's, and as many bytes. JWTs in it are left to `with_jwts_spoilt`."""
        if is_card(secret):
            stem = secret[:2] + self._scrambled(secret)[2:-1]
            return next(stem + digit for digit in string.digits if is_card(stem + digit))
        made = "".join(part if at % 2 else self._scrambled(part) for at, part in enumerate(_JWT.split(secret)))
        prefix = ids.prefix_of(secret)
        kept = len(prefix) if ids.looks_generated(secret[len(prefix) :]) and len(secret) - len(prefix) >= 16 else 0
        if _has_a_look(secret):  # a vendor's mark, such as AKIA, is what tells that a response leaks a key
            marks = range(kept, min(_LONGEST_MARK, len(secret) // 2 + 1))
            kept = next((size for size in marks if _has_a_look(secret[:size] + made[size:])), kept)
        return secret[:kept] + made[kept:]

    def _scrambled(self, text: str) -> str:
        salt = "".join(_ODD.findall(text))  # tells apart secrets that differ only in such characters
        random_size = sum(len(piece) for piece in _PIECE.findall(text) if not piece.isdecimal() and odds(piece) > 0)

        def piece(found: re.Match[str]) -> str:
            part = found[0]
            if found["uuid"] or (len(part) >= 8 and _HEX.fullmatch(part) and not part.isdecimal()):
                return self._swap(part, (*_ONLY_HEX, "-"), salt)
            if ids.sort_of(part) == "ULID":
                return self._swap(part, _ONLY_ULID, salt)
            if part.isdecimal() and len(part) <= 13 and random_size >= (8 if times.of_value(part) else 24):
                return part  # the id or the time in 17-1700000000-f3a9…, which the comparison reads
            if ids.looks_generated(part):
                return self._swap(part, _ANY, salt)
            return _RUN.sub(lambda run: self._run(run[0], salt), part)

        made = _UUID_OR_PIECE.sub(piece, text)
        if not salt:
            return made
        chance = self._chance("odd", text)
        sizes = ("!*@^", "àéîõüñçß", "アカサタナハマヤ", "𝐀𝐁𝐂𝐃𝐄𝐅𝐆𝐇")  # noqa: RUF001 - of one to four bytes
        return _ODD.sub(lambda odd: chance.choice(sizes[len(odd[0].encode(errors="surrogatepass")) - 1]), made)

    def _run(self, run: str, salt: str) -> str:
        if run.isdecimal() or len(run) < _LEAST_WORD:
            return self._swap(run, _ANY, salt)
        chance, wanted = self._chance("word", salt, run), _wordiness(run)
        best, nearest = "", float("inf")
        for attempt in range(_TRIES):
            alphabets = _SYLLABLES if attempt % 2 == 0 or wanted < 0 else (string.ascii_lowercase,) * 2
            letters = (chance.choice(alphabets[at % 2]) for at in range(len(run)))
            word = "".join(new.upper() if old.isupper() else new for old, new in zip(run, letters, strict=True))
            if word != run and (distance := abs(_wordiness(word) - wanted)) < nearest:
                best, nearest = word, distance
            if nearest < 1:
                break
        return best

    def _swap(self, piece: str, alphabets: tuple[str, ...], salt: str) -> str:
        """Each place has its own table, so two pieces differ afterwards just where they did before."""
        swapped = []
        for at, char in enumerate(piece):
            alphabet = next(alphabet for alphabet in alphabets if char in alphabet)
            if at == 0 and len(piece) > 1 and piece.isdecimal():  # a JSON number cannot start with 0
                alphabet = alphabet[:1] if char == "0" else alphabet[1:]
            swapped.append(self._table(alphabet, len(piece), at, salt)[char])
        return "".join(swapped)

    def _draw_table(self, alphabet: str, size: int, at: int, salt: str) -> dict[str, str]:
        ring = self._chance("table", alphabet, size, at, salt).sample(alphabet, len(alphabet))
        return dict(zip(ring, [*ring[1:], ring[0]], strict=True))

    def _chance(self, *purpose: object) -> Random:
        return Random(hmac.digest(self._key, ascii(purpose).encode(), "sha256"))


def _has_a_look(text: str) -> bool:
    return any(span.start == 0 for span in spans(text))


def _wordiness(word: str) -> float:
    return max(_SURELY_A_WORD, min(_SURELY_RANDOM, odds(word)))
