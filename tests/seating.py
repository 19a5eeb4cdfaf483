"""What the tests of the board share: a small shop, and agents that work on it."""

from patching import as_json
from rebut import api
from rebut.board.planning import approve_among_seats, kept_up
from rebut.board.seats import seated, take_seat
from rebut.project.files import Project

SHOP = """\
const LIMIT = 2
const ROOM = LIMIT + 1

machine Stock {
  var held: 0..ROOM = 0
  event reserve
  action take on reserve when held < LIMIT { held += 1 }
  claim FITS: always held <= 2
}

machine Pay {
  var charges: 0..2 = 0
  var a: bool = false
  var b: bool = false
  action charge when charges < 2 { charges += 1 }
  claim ONCE: always charges <= 1
  action leave_a when a { a = false }
  claim APART: never a and b
}

contract Save
scope orders {
  node Orders { provides save: Save }
  scope archive { node Archive }
}
scope web { node Api }
"""
MEND_ONCE = ("replace", "Pay.charge", "action charge when charges < 1 { charges += 1 }")
SET_A = ("add", "Pay", "action set_a { a = true }")
SET_B = ("add", "Pay", "action set_b { b = true }")


class Agent:
    """Without a name, it is a server that has no seat."""

    def __init__(self, root, name=""):
        self.root, self.name = root, name
        if name:
            take_seat(root, name)

    def _call(self, tool, *arguments, **keywords):
        with seated(self.name):
            return tool(*arguments, root=self.root, **keywords)

    def board(self, **arguments):
        return self._call(api.board, **arguments)

    def attempt(self, *arguments, **keywords):
        return self._call(api.post, *arguments, **keywords)

    def post(self, *arguments, **keywords):
        report = self.attempt(*arguments, **keywords)
        assert report.verdict == "pass", report.findings
        return report

    def refusal(self, *arguments, **keywords):
        """Its message and its fix. A refusal must leave the board as it was."""
        before = self.board()
        report = self.attempt(*arguments, **keywords)
        assert (report.verdict, self.board()) == ("refused", before)
        return f"{report.findings[0].message} {report.findings[0].fix}"

    def propose(self, *ops, path=None, **arguments):
        return self._call(api.propose_patch, path, ops=as_json(ops), **arguments)

    def plan(self, *ops, **arguments):
        report = self.propose(*ops, **arguments)
        assert report.plan, report.findings
        return report.plan.id

    def view_of(self, plan):
        return next(one for one in self.board().plans if one.id == plan)


def open_shop(root, text=SHOP):
    (root / "design").mkdir(exist_ok=True)
    (root / "design" / "shop.rebut").write_text(text)
    return root


def approve(root, plan, overrule=None, confirm=lambda *_: True):
    """As `rebut approve` does, once it has a terminal."""
    return approve_among_seats(kept_up(Project(root)), plan, None, confirm, overrule)


def found(report, code):
    return [one for one in report.findings if one.code == code]
