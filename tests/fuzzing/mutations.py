"""Ways to spoil a text, a JSON or YAML document, or an XML tree, with parts of others like it."""

import copy
import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import yaml

from rebut import lang

ODD_WORDS = [
    *["", " ", "0", "-1", "1.5", "007", "1e9", "99999999999999999999", "9" * 5000, "0s", "0.0001ms", "NaN"],
    *[
        "é",
        "e\u0301",
        "²",
        "٣",
        "日本",
        "\U0001f600",
        "\0",
        "\x1b",
        "\u2028",
        "\x85",
        "\ufeff",
        "\r",
        "\t",
        "\n",
    ],
    *[
        ".",
        "..",
        "a.b",
        "*",
        "#",
        "$",
        "_",
        "/",
        "\\",
        '"',
        "'",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "[0]",
        "<",
        ":",
    ],
    *["true", "none", "null", "any", "state", "done", "int", "initial", "[/b]", "%s", "{x}", "\\ud800"],
]
ODD_VALUES = [
    None,
    True,
    False,
    0,
    -1,
    1.5,
    1e308,
    10**30,
    float("nan"),
    float("inf"),
    "\ud800",
    [],
    {},
    [[]],
]
GRAMMAR = "".join(file.read_text() for file in sorted(Path(lang.__file__).parent.glob("grammar/*.lark")))
KEYWORDS = sorted(set(re.findall(r'"([a-z]+)"', GRAMMAR)))
_TOKEN = re.compile(r"\w+|\s+|[-=<>!&|:.]+|.", re.DOTALL)


def rename(text, random):
    """Gives one word another spelling throughout, so that whatever referred to it still does."""
    word = random.choice(re.findall(r"[^\W\d]\w*", text) or [""])
    new = random.choice(random.choice([KEYWORDS, ODD_WORDS, re.findall(r"\w+", text) or [""]]))
    return re.sub(rf"\b{word}\b", lambda _: new, text) if word else text


def spoil_text(text, others, random):
    """Changes a word or a line."""
    split = _TOKEN.findall if random.random() < 0.6 else lambda whole: whole.splitlines(keepends=True)
    parts = split(text) or [""]
    at, donor = random.randrange(len(parts)), split(random.choice(others)) or [""]
    start = random.randrange(len(donor))
    new = random.choice(
        [[], [random.choice(ODD_WORDS)], [random.choice(parts)], donor[start : start + random.randint(1, 4)]]
    )
    if parts[at].isidentifier() and random.random() < 0.5:
        parts[at] = random.choice([part for part in parts if part.isidentifier()])
    else:
        parts[at : at + random.randint(0, 1)] = new
    return "".join(parts)


def spoil_document(text, others, random):
    """Changes a value or a key, and writes JSON, which is YAML too."""
    document, donor = [copy.deepcopy(_loaded(text))], _loaded(random.choice(others))
    if not isinstance(document[0], dict | list) or random.random() < 0.1:
        return spoil_text(text, others, random)
    slots, gifts = list(_slots(document)), list(_slots([donor]))
    holder, key = random.choice(slots)
    giver, name = random.choice(random.choice([slots, gifts]))
    gift, old = copy.deepcopy(giver[name]), holder[key]
    namesakes = [other for other, its_key in gifts if its_key == key and isinstance(key, str)]
    words = [word for other, its_key in slots for word in (its_key, other[its_key]) if isinstance(word, str)]
    match random.randrange(7):
        case 0 if holder is not document:
            del holder[key]
        case 1 if isinstance(holder, dict):
            holder[random.choice([*words, *ODD_WORDS[:20]])] = holder.pop(key)
        case 2 | 3 if namesakes:
            sibling = random.choice(list(relative := random.choice(namesakes)))
            holder[sibling] = copy.deepcopy(relative[sibling])
        case 4 if isinstance(old, str):
            holder[key] = spoil_text(old, words or [""], random)
        case 5:
            holder[key] = random.choice([gift, [old], [old, gift], random.choice(words or [""])])
        case _:
            holder[key] = random.choice(random.choice([ODD_VALUES, ODD_WORDS]))
    with suppress(TypeError):  # a key that JSON cannot have
        return json.dumps(document[0], default=str)
    return text


def spoil_json_lines(text, others, random):
    lines = text.splitlines() or [""]
    at = random.randrange(len(lines))
    lines[at] = spoil_document(lines[at], random.choice(others).splitlines() or [""], random)
    return "\n".join(lines)


@cache
def _loaded(text):
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError, TypeError, RecursionError, yaml.YAMLError):
        return json.loads(json.dumps(yaml.safe_load(text), default=str))
    return None


def _slots(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _slots(holder[key])


def spoil_xml(text, others, random):
    """Changes an element, an attribute or some content."""
    try:
        root, donor = ElementTree.fromstring(text), ElementTree.fromstring(random.choice(others))
    except (ElementTree.ParseError, ValueError, LookupError):
        return spoil_text(text, others, random)
    elements = list(root.iter())
    element, gift = random.choice(elements), random.choice(random.choice([elements, list(donor.iter())]))
    words = [word for one in (*elements, gift) for word in one.attrib.values()] or [""]
    key = random.choice([*element.attrib, *gift.attrib, "id"])
    match random.randrange(8):
        case 0 if len(element):
            element.remove(random.choice(element))
        case 1:
            element.attrib.pop(key, None)
        case 2 | 3:
            element.insert(random.randint(0, len(element)), copy.deepcopy(gift))
        case 4:
            element.tag = gift.tag
        case 5:
            element.text = spoil_text(element.text or "", words, random)
        case 6:
            element.set(key, gift.get(key) or random.choice(words))
        case _:
            element.set(key, spoil_text(element.get(key, ""), words, random))
    return ElementTree.tostring(root, encoding="unicode")
