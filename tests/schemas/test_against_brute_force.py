"""Seeded random schemas, small enough to try every row with Python's own values and `eval`."""

import os
import random
from itertools import combinations, combinations_with_replacement, product

import pytest

from graphs import examined

SEEDS = range(int(os.environ.get("REBUT_SCHEMA_EXAMPLES", "6")))
WORDS = {"none": None, "true": True, "false": False, "red": "red", "green": "green", "blue": "blue"}
TEXTS = ["", "x", "y", "z", "xx", "yy"]
DOMAINS = {
    "0..2": [0, 1, 2],
    "-1..3": [-1, 0, 1, 2, 3],
    "{red, green}": ["red", "green"],
    "{blue, green, red}": ["red", "green", "blue"],
    "text": TEXTS,
}
TYPES = {"n": ["0..2", "-1..3"], "c": ["{red, green}", "{blue, green, red}"], "s": ["text"]}
ATOMS = ["n > 0", "n != 1", "n % 2 == 0", "2 // n > 0", "c == red", "c != green", 's == "x"', "len(s) <= 1"]
ATOMS += ['s in {"", "x"}', "len(s) < n"]
VALUES = {
    "n": ["n + 1", "n - 1", "2 - n", "n // 2", "len(s)", "0 if c == red else n", "2 // n", "max(n, 1)"],
    "c": ["red", "green if c == red else red", "c if n > 0 else green"],
    "s": ['"x"', 's if s != "" else "x"', 's if len(s) < 2 else ""'],
}
UNDEFINED = object()


def value(expression, row):
    try:
        return eval(expression, dict(WORDS), row)
    except (TypeError, ZeroDivisionError):
        return UNDEFINED


def formula(rng, depth=2):
    word = rng.choice(["and", "or", "or", "not", "", ""]) if depth else ""
    return (
        (word, *(formula(rng, depth - 1) for _ in range(1 + (word != "not")))) if word else rng.choice(ATOMS)
    )


def spelled(tree):
    if isinstance(tree, str):
        return tree
    return (
        f"not ({spelled(tree[1])})"
        if tree[0] == "not"
        else f"(({spelled(tree[1])}) {tree[0]} ({spelled(tree[2])}))"
    )


def truth(tree, row):
    """0, 1 or a half."""
    if isinstance(tree, str):
        return 0.5 if (found := value(tree, row)) is UNDEFINED else int(found)
    parts = [truth(part, row) for part in tree[1:]]
    return {"and": min(parts), "or": max(parts), "not": 1 - parts[0]}[tree[0]]


def accepts(tree, row):
    try:
        eval(spelled(tree), dict(WORDS), row)
    except ZeroDivisionError:
        return False
    except TypeError:
        pass
    return truth(tree, row) > 0


class Schema:
    def __init__(self, rng):
        self.types = {name: rng.choice(types) + rng.choice(["", "?"]) for name, types in TYPES.items()}
        self.checks = [formula(rng) for _ in range(rng.randrange(3))]
        self.key = rng.sample(sorted(TYPES), rng.randrange(3))

    def domain(self, name):
        return DOMAINS[self.types[name].rstrip("?")] + [None] * self.types[name].endswith("?")

    def rows(self):
        rows = (dict(zip(TYPES, values, strict=True)) for values in product(*map(self.domain, TYPES)))
        return [row for row in rows if all(accepts(check, row) for check in self.checks)]

    def clash(self, a, b):
        return bool(self.key) and all(
            a[name] in self.domain(name) and None is not a[name] == b[name] for name in self.key
        )

    def __str__(self):
        lines = [f"field {name}: {type_}" for name, type_ in self.types.items()]
        lines += [f"check c{number}: {spelled(check)}" for number, check in enumerate(self.checks)]
        return "\n".join(lines + [f"unique ({', '.join(self.key)})"] * bool(self.key))


def names_in(expression):
    return set(compile(expression, "", "eval").co_names) & set(TYPES)


def faults(old, new, up, down):
    """Each fault, with the lists of rows that show it."""
    pairs = [(row, {name: value(up[name], row) for name in TYPES}) for row in old.rows()]
    found = {}
    for row, made in pairs:
        fit = {name for name in TYPES if made[name] in new.domain(name)}
        for name in TYPES:
            if name not in fit:
                found.setdefault(("schema.row.invalid", name), []).append([row])
            if names_in(down[name]) <= fit and value(down[name], made) != row[name]:
                found.setdefault(("schema.rollback.lossy", name), []).append([row])
        for number, check in enumerate(new.checks):
            if names_in(spelled(check)) <= fit and not accepts(check, made):
                found.setdefault(("schema.row.invalid", f"c{number}"), []).append([row])
    for (a, made_a), (b, made_b) in combinations_with_replacement(pairs, 2):
        if new.clash(made_a, made_b) and not old.clash(a, b):
            found.setdefault(("schema.key.duplicate", "key"), []).extend([[a, b], [b, a]])
    return found


def shape(rows):
    """Text that the design does not quote matters only by its length, and by what it equals."""
    texts = [row["s"] for row in rows]
    kinds = [text if text in (None, "", "x") else (min(len(text), 2), texts.index(text)) for text in texts]
    return [row | {"s": kind} for row, kind in zip(rows, kinds, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solver_finds_the_faults_that_trying_every_row_does(seed):
    rng = random.Random(seed)
    old, new = Schema(rng), Schema(rng)
    old.checks.append("len(s) <= 2")
    up, down = ({name: rng.choice([name, rng.choice(VALUES[name])]) for name in TYPES} for _ in "ud")
    lines = [f"up {name} = {up[name]}; down {name} = {down[name]}" for name in TYPES]
    report = examined(
        f"store t {{ version 1 {{\n{old}\n}}\n{new}\nmigration from 1 {{ {'; '.join(lines)} }} }}"
    ).report
    expected = faults(old, new, up, down)
    errors = {
        (one.code, "key" if "unique" in one.elements[-1] else one.elements[-1].split(".")[-1]): one.witness
        for one in report.findings
        if one.severity == "error"
    }
    assert errors.keys() == expected.keys()
    for fault, witness in errors.items():
        assert shape(witness.values["before"]["t"]) in map(shape, expected[fault])
    assert not expected or report.verdict == "fail"
    assert expected or (report.verdict == "vacuous") == (not old.rows())


KEYS = ["id", "id", "2 - id", "0", "max(id, 1)"]
LINKS = ["to", "to", "id", "1", "none", "none if to == none else 2 - to", "to if to != none else id"]
LIMITS = ["true", "true", "to != none", "id != 1", "to != id", "to == none or to < id"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solver_finds_the_dangling_references_that_trying_every_database_does(seed):
    rng = random.Random(seed)
    key, link, limit = rng.choice(KEYS), rng.choice(LINKS), rng.choice(LIMITS)
    is_unique, is_linked, wanted = rng.random() < 0.5, rng.random() < 0.8, rng.choice([0, 1, 2])
    report = examined(f"""
        store t {{
          version 1 {{
            field id: 0..2 {"unique" * is_unique}; field to: 0..2? {"references t.id" * is_linked}
            check {limit}
          }}
          field id: 0..2; field to: 0..2? references t.id
          migration from 1 {{ up id = {key}; up to = {link}; irreversible = "Not tested" }}
        }}
        store other {{ field owner: {wanted}..{wanted} references t.id }}""").report
    rows = [{"id": id_, "to": to} for id_ in range(3) for to in (None, 0, 1, 2)]
    rows = [row for row in rows if value(limit, row)]
    keys, links = ([value(expression, row) for row in rows] for expression in (key, link))
    expected = set()
    for chosen in (one for size in range(1, 5) for one in combinations(range(len(rows)), size)):
        before, after = {rows[n]["id"] for n in chosen}, {keys[n] for n in chosen}
        is_whole = not is_linked or all(rows[n]["to"] in {None, *before} for n in chosen)
        if is_whole and (len(before) == len(chosen) or not is_unique):
            expected |= {"t.to"} if any(links[n] not in {None, *after} for n in chosen) else set()
            expected |= {"other.owner"} if wanted in before - after else set()
    assert {one.elements[-1] for one in report.findings if one.severity == "error"} == expected
    assert "invariant.undecided" not in [one.code for one in report.findings]
