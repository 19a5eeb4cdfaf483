"""Looks for a configuration in which a goal is broken."""

from rebut.behaviour.inquiry import Breach, Inquiry
from rebut.behaviour.views import View
from rebut.explore.traces import Run
from rebut.model import terms as t

_HOW = {
    "always": "a run makes it false",
    "never": "a run makes it happen",
    "cover": "a run gets there",
    "at most": "a run makes it happen once too often",
    "precedes": "the second comes without the first",
    "eventually": "its scope closes before it has happened",
    "leadsto": "the response does not come in time",
    "paired": "an opening and a closing do not alternate",
    "atomic": "a beginning and an ending do not alternate",
}


def seek_violation(inquiry: Inquiry, view: View) -> Breach | None:
    run = view.run_to(view.exploration.where(inquiry.observed.broken))
    return violation(inquiry, run) if run else None


def violation(inquiry: Inquiry, run: Run) -> Breach:
    if not run.hops:
        return Breach(
            run, "it is broken at the start", "Start the machine in a configuration that the claim allows."
        )
    kind = inquiry.goal.kind
    if kind in ("eventually", "leadsto"):
        return Breach(run, _HOW[kind], "Bring the response forward, or hold back what ends the wait.")
    return Breach(
        run, _HOW[kind], "Guard the last step against this case, or close the way that leads to it."
    )


def seek_untimed_wait(inquiry: Inquiry, view: View) -> Breach | None:
    """A deadline that is met only because the clock stands still while no timer runs."""
    if inquiry.goal.limit is None or not view.rule.untimed_waits:
        return None
    exploration = view.exploration
    timed = t.disjoin(timer.holds_the_clock for timer in exploration.chart.timers)
    hurried = view.graph.edges(lambda label: label.step.is_hurried and view.is_enabled(label))
    waiting = exploration.where(t.conjoin([inquiry.observed.pending, t.negate(timed)]))
    if not (run := view.run_to(waiting & ~view.graph.left_by(hurried))):
        return None
    remedy = "Say how long the next step from here may take, with `within` or `after`, or make it `urgent`."
    return Breach(run, "no timer limits the wait where this run ends", remedy)
