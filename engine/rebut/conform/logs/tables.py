"""CSV, as programs and spreadsheets save it."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from rebut.conform.logs.rows import Row, usual_field
from rebut.conform.logs.source import Malformed, Source
from rebut.formats.text import composed
from rebut.model.mappings import Mapping

DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 20


def rows(source: Source, mapping: Mapping) -> Iterator[tuple[int, Row]]:
    skipped, delimiter = _find_header(source, mapping)
    reader = csv.reader(
        islice(source.lines(), skipped, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = skipped + 1
    try:
        header = [composed(name.strip()) for name in next(reader)]
        for name, uses in Counter(filter(None, header)).items():
            if uses > 1:
                raise source.refusal(line, f"Two columns are named `{name}`.", "Rename one of them.")
        width = max(place for place, name in enumerate(["-", *header]) if name)
        line = skipped + reader.line_num + 1
        for cells in reader:
            if "".join(cells).strip():
                if len(cells) < width or "".join(cells[len(header) :]).strip():
                    message = f"This row has {len(cells)} cells, and the header has {width}."
                    source.complain(line, Malformed(message, f"Quote a cell that holds `{delimiter}`."))
                else:
                    yield line, dict(zip(header, cells, strict=False))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise source.refusal(line, f"This is not CSV: {error}.", "Check its quotes.") from None


def _find_header(source: Source, mapping: Mapping) -> tuple[int, str]:
    """The first line that names both the case and the action, and the delimiter with which it does."""
    head = list(islice(source.lines(), MOST_TITLE_LINES))
    for number, line in enumerate(head):
        for delimiter in DELIMITERS:
            names = [name.strip().strip('"').strip() for name in composed(line).split(delimiter)]
            has_case = set(mapping.case) <= set(names) if mapping.case else usual_field("case", names)
            if has_case and (mapping.action in names if mapping.action else usual_field("action", names)):
                return number, delimiter
    first = next((line.strip() for line in head if line.strip()), "")
    message = (
        f"`{source.name}` is not JSON or XES, and no header in it names a case and an action: `{first[:80]}`."
    )
    fix = "Name the columns `case` and `action`, or declare `mapping { case = …; action = … }` in the design."
    raise source.refusal(1, message, fix)
