"""Random rules about the graph, and random designs of a bounded universe."""

import re

from rebut.model import logic

PRELUDE = """
partition edge_side
attribute Node.pci: bool = false
attribute Node.tier: {gold, silver, tin}?
attribute Node.weight: 0..3?
attribute Node.load: int = len(self.ports)
attribute Node.uses: set of Node
attribute Node.tags: set of text
attribute Node.boss: Node?
attribute Node.team: text? = self.boss.team
relation needs(n: Node) = n.uses | {n.boss}
relation heavy(n: Node, least: int) = n.weight >= least
"""

# Each form of a kind of expression. `<Kind>` is filled in, and `<x>` is a variable of its own.
FORMS = {
    "bool": [
        "<Node>.pci", "<Node>.tier == gold", "<Node>.tier in {silver, tin}", "<Node>.tier != <Node>.tier",
        "(not <bool>)", "(<bool> and <bool>)", "(<bool> or <bool>)", "(<bool> implies <bool>)",
        "(<bool>) == (<bool>)", "(<bool> if <bool> else none) == false", "<int> <= <int>", "<int> == <int>",
        "<int> > <int>", "heavy(<Node>, <int>)", "<Node> == <Node>", "<Node>.boss != none",
        "<Node> in <Nodes>", "<Nodes> <= <Nodes>", "<Nodes> > <Nodes>", "<Nodes> == <Nodes>", "(not <Nodes>)",
        "<text> == <text>", "<text> in <Node>.tags", "<Node>.partition == edge_side",
        "reaches(<Node>, <Nodes>)", "reaches(Route, <Node>, <Nodes>)", "reaches(<Nodes>, mutations())",
        "leads(needs, <Node>, <Node>)", "leads(needs, <Nodes>, <Node>, <Nodes>)",
        "none in [<x>.boss for <x> in Node]", "any(<x>.pci or <bool> for <x> in Node)",
        "all(<x> != <Node> or <bool> for <x> in Node)", "any(starts_cycle(needs, <x>) for <x> in Node)",
        "any(<x>.kind == write for <x> in <Effects>)", 'any(<x>.target == "bank" for <x> in <Effects>)',
        "any(<x>.subscribers for <x> in <Effects>)", "any(<x>.tenant == <text> for <x> in <Effects>)",
        'any(<x>.method == "PUT" for <x> in Route)', "any(<x>.node == <Node> for <x> in Route)",
        "any(<x>.edges for <x> in <Node>.consumes)", "any(<x>.grants for <x> in <Node>.ancestors)",
        "any(<x>.nodes == <Nodes> for <x> in Scope)", "any(<x>.effects <= <Effects> for <x> in Store)",
        "any(<x> in reached(<Node>) for <x> in Port)", "(not <Node>.callers)", '<Node>.name == "bank"',
        'matches(<Node>.name, "b*")',
    ],
    "int": [
        "1", "2", "<Node>.weight", "<Node>.load", "len(<Nodes>)", "len(<Effects>)", "len(<Node>.tags)",
        "(<int> + <int>)", "(<int> - <int>)", "(<int> * 2)", "(<int> // 2)", "(<int> % 3)", "abs(<int>)",
        "(-<int>)", "max(<int>, <int>)", "min(<x>.weight for <x> in Node)", "sum(<x>.weight for <x> in Node)",
        "sum(<x>.pci for <x> in Node)", "len([<x>.boss for <x> in Node])",
        "sum(1 for <x> in {<y>.boss for <y> in Node})", "len({<x>.weight for <x> in Node})",
    ],
    "text": [
        '"bank"', "<Node>.team",
    ],
    "Node": [
        "n", "n", "m", "<Node>.boss", "(<Node> if <bool> else <Node>)",
    ],
    "Nodes": [
        "Node", "<Node>.uses", "{<Node>, <Node>}", "needs(<Node>)", "(<Nodes> | <Nodes>)",
        "(<Nodes> & <Nodes>)", "(<Nodes> - <Nodes>)", "uncalled()", "{<x> for <x> in Node if <bool>}",
        "{<x>.node for <x> in <Effects>}", "{<x>.provider.node for <x> in Edge}",
    ],
    "Effects": [
        "Effect", "<Node>.effects", "mutations()",
    ],
}  # fmt: skip


def expression(random, kind, depth):
    """Its free variables are the nodes `n` and `m`."""
    forms = [form for form in FORMS[kind] if depth > 0 or f"<{kind}>" not in form]
    forms = [form for form in forms if depth > 0 or "<bool>" not in form]
    form = random.choice(forms if depth > -2 else forms[:1])
    form = re.sub(r"<([xy])>", rf"\g<1>{depth + 9}", form)
    return re.sub(r"<(\w+)>", lambda hole: expression(random, hole[1], depth - 1), form)


def rule(name, requirement):
    return f"invariant {name} {{ for n in Node; for m in Node; require {requirement} }}\n"


def assignment(random, formulas, codes):
    """Values for the free functions of some formulas. A number is small, or among `codes`."""
    found, seen, pending = {}, set(), list(formulas)
    for node in pending:
        if isinstance(node, logic.Node) and node not in seen:
            seen.add(node)
            pending += node.operands
            if node.operator == "test":
                found[node.name] = random.random() < (0.9 if node.name.endswith(".there") else 0.5)
            elif node.operator == "number":
                is_text = re.search(r"(text|text \d|set \d|\.kind|\.direction|\.topic|\.target)$", node.name)
                found[node.name] = random.choice(
                    codes if is_text and random.random() < 0.8 else (0, 1, 1, 2, 2, 3)
                )
    return found
