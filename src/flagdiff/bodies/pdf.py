"""The text of a PDF, and the values of its form."""

import io
import logging
from typing import Any

from flagdiff.bodies.compression import TooLarge

MAGIC = b"%PDF-"


def read(data: bytes, most: int) -> dict[str, Any]:
    """Raises ValueError where it is damaged, locked or holds no text, and TooLarge past `most` bytes of drawing."""
    import pypdf
    from pypdf.errors import LimitReachedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it logs each flaw that it mends, with the file's own bytes
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        for page in reader.pages:
            drawing = page.get_contents()
            if (most := most - (0 if drawing is None else len(drawing.get_data()))) < 0:
                raise TooLarge
        lines = [" ".join(line.split()) for page in reader.pages for line in page.extract_text().splitlines()]
        fields = {str(name): str(field.get("/V", "")) for name, field in (reader.get_fields() or {}).items()}
        tree = {"pages": len(reader.pages), "text": list(filter(None, lines))}
    except (TooLarge, LimitReachedError):
        raise TooLarge from None
    except Exception as error:  # the library lets any kind of error through on a damaged file
        raise ValueError("not a readable PDF") from error
    if not tree["text"]:
        raise ValueError("the PDF holds no text")
    return {**tree, "fields": fields} if fields else tree
