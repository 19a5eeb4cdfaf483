"""Designs whose witnesses are worth drawing."""

import json
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
CASES = CHECKOUT / "fixtures" / "cases"

MAIL = """system Mail {
  channel jobs: queue[2] of 0..1 duplicating
  machine Producer { initial state ready; final state sent; post: ready -> sent { send jobs(1) } }
  machine Consumer {
    var handled: 0..3 = 0
    initial state waiting
    state busy
    take: waiting -> busy on jobs(_) when handled < 3
    finish: busy -> waiting { handled += 1 }
  }
  claim ONCE: always Consumer.handled <= 1
}
"""

ODD = '</svg><img src=x> & `a`|[b](c) {d} @e \\N "; --> %% *f* ```'


def with_odd_names():
    """A system and a graph whose names are full of other languages' syntax."""
    name = json.dumps(ODD)
    other = json.dumps(ODD + "2")
    return f"""use auth
system S {{
  machine {name} {{ event {name}; initial state a; state {other}; a -> {other} on {name} }}
  machine B {{ initial state a; state b; {name}: a -> b }}
  claim C {name}: never {name}.{other} and B.b
}}
store s
node {other} {{ effect write s }}
route {name} -> {other}
"""
