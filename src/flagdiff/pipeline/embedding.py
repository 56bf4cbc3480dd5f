"""Scores how alike two texts are in meaning, with a local ONNX embedding model."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from flagdiff.errors import FlagdiffError
from flagdiff.extras import needs

_WINDOW = 200  # tokens; small models are trained on no more than about this


class Embedder:
    def __init__(self, model: str) -> None:
        with needs("semantic", "comparing by meaning"):
            import onnxruntime
            from tokenizers import Tokenizer

            vocabulary, weights = _files(model)
        try:
            self._tokenizer = Tokenizer.from_file(vocabulary).compile()
            self._session = onnxruntime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
        except Exception as error:  # both libraries raise their own unrelated types
            raise FlagdiffError(f"{model}: not a usable embedding model ({str(error).splitlines()[0]})") from None
        self._vector = lru_cache(maxsize=1024)(self._embed)

    def similarity(self, x: str, y: str) -> float:
        """The cosine of the two texts, from 0 to 1."""
        return max(0.0, min(1.0, float(self._vector(x) @ self._vector(y))))

    def _embed(self, text: str) -> Any:
        """The mean over every token. A long text is read window by window, so its end counts too."""
        import numpy

        text = text.encode(errors="replace").decode()
        first, *tokens, last = self._tokenizer.encode(text, padding=None, truncation=None).ids
        total = 0
        for start in range(0, len(tokens) or 1, _WINDOW):
            ids = numpy.array([[first, *tokens[start : start + _WINDOW], last]], dtype=numpy.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            wanted = {one.name: inputs[one.name] for one in self._session.get_inputs()}
            total += self._session.run(None, wanted)[0][0].sum(axis=0)
        return total / numpy.linalg.norm(total)


def _files(model: str) -> tuple[Path, Path]:
    if (folder := Path(model)).is_dir():
        weights = next((path for path in (folder / "onnx/model.onnx", folder / "model.onnx") if path.is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise FlagdiffError(f"{model}: a model's folder holds tokenizer.json, and model.onnx or onnx/model.onnx")
        return folder / "tokenizer.json", weights
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "tokenizer.json")), Path(hf_hub_download(model, "onnx/model.onnx"))
    except Exception:
        raise FlagdiffError(
            f"{model}: is not a folder, and could not be downloaded from the Hugging Face hub"
        ) from None
