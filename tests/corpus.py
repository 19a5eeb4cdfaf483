"""Other people's files with known answers. They lie beside the checkout; tests skip without them."""

from pathlib import Path

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
