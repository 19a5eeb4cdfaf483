"""Everyday event logs are understood with no mapping, and nothing that they observe is dropped."""

import pytest

from conforming import conform, lines, verdicts

ORDER = """machine Order {
  var paid: bool = false
  event create, pay(ok: bool)
  initial state new
  state open, settled
  new -> open on create
  open -> settled on pay(ok) when ok { paid = true }
}"""


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ('case,action,observations\na,create,"{""state"": ""settled""}"', "forbidden"),
        ('case,action,observations\na,create,"{""state"": ""open""}"\na,pay,', "permitted"),
        ("case,action,args\na,create,\na,pay,[false]", "forbidden"),
        ("case,action,ok,paid\na,create,,0\na,pay,TRUE,t", "permitted"),
        ("case,action,ok\na,create,\na,pay,FALSE", "forbidden"),
        ("case,action,paid\na,create,1", "forbidden"),
        ("case,event,from_state,to_state\na,create,new,settled", "forbidden"),
        ("case,event,state,next_state\na,create,open,settled", "permitted"),
        ("event_id,bookingId,event\n1,a,create\n2,a,pay", "permitted"),
        ("case,event,occurred_at\na,pay,2024-01-02\na,create,2024-01-01", "permitted"),
        ("case,event,Date,Time\na,pay,02/01/2024,01:00\na,create,31/12/2023,23:00", "permitted"),
    ],
)
def test_usual_columns(log, expected):
    assert verdicts(conform(ORDER, log)) == {"a": expected}


@pytest.mark.parametrize(
    "log", ["case,action,observations\na,create,state=settled", "user_id,booking_id,event\nu,a,create"]
)
def test_what_would_need_a_guess_is_refused(log):
    assert conform(ORDER, log).verdict == "refused"


def test_further_fields_do_not_change_which_is_the_case_or_the_action():
    log = lines(
        {"order_id": "a", "event": "create"},
        {"order_id": "a", "event": "pay", "correlation_id": "c", "action": "POST"},
    )
    assert verdicts(conform(ORDER, log)) == {"a": "permitted"}
