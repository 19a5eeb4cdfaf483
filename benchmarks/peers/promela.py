"""The designs in Promela, for SPIN."""


def _process(variables: str, actions: list[tuple[str, str]], forbidden: str) -> str:
    """One process with a `d_step` for each action, so that a state of SPIN's is a state of Rebut's."""
    steps = [f":: d_step {{ {guard} -> {body} }}" for guard, body in actions]
    claim = f":: d_step {{ {forbidden} -> assert(false) }}"
    return "\n".join([variables, "active proctype design() {", "end: do", *steps, claim, "od }"])


def two_phase(n: int) -> str:
    def any_is(value: int) -> str:
        return "(" + " || ".join(f"rm[{r}] == {value}" for r in range(n)) + ")"

    actions = [(f"tm == 0 && heard == {2**n - 1}", "tm = 1"), ("tm == 0", "tm = 2")]
    for r in range(n):
        actions += [
            (f"rm[{r}] == 0", f"rm[{r}] = 1; offered = offered | {1 << r}"),
            (f"rm[{r}] == 0", f"rm[{r}] = 3"),
            (f"tm == 0 && (offered & {1 << r})", f"heard = heard | {1 << r}"),
            ("tm == 1", f"rm[{r}] = 2"),
            ("tm == 2", f"rm[{r}] = 3"),
        ]
    return _process(f"byte rm[{n}]; byte tm; short heard, offered;", actions, f"{any_is(2)} && {any_is(3)}")


def philosophers(n: int) -> str:
    seats, actions = [(p, (p + 1) % n) for p in range(n)], []
    for p, right in seats:
        actions += [
            (f"mood[{p}] == 0 && !taken[{p}]", f"taken[{p}] = 1; mood[{p}] = 1"),
            (f"mood[{p}] == 1 && !taken[{right}]", f"taken[{right}] = 1; mood[{p}] = 2"),
            (f"mood[{p}] == 2", f"taken[{p}] = 0; taken[{right}] = 0; mood[{p}] = 0"),
        ]
    together = " || ".join(f"(mood[{p}] == 2 && mood[{right}] == 2)" for p, right in seats)
    return _process(f"byte mood[{n}]; bool taken[{n}];", actions, together)


def orders(n: int, room: int) -> str:
    """Each machine is its innermost state, and the channels are Promela's own."""
    variables = f"""
        mtype = {{ browsing, filling, waiting, refused, served, idle, checking, charging }};
        mtype shopper[{n}] = browsing; mtype till = idle; byte tries[{n}], client;
        chan orders = [{room}] of {{ byte }}; chan replies[{n}] = [1] of {{ bool }};"""
    actions = [
        ("till == idle && nempty(orders)", "orders?client; till = checking"),
        ("till == checking", "till = charging"),
        ("till == checking && nfull(replies[client])", "replies[client]!false; till = idle; client = 0"),
        ("till == charging && nfull(replies[client])", "replies[client]!true; till = idle; client = 0"),
    ]
    for i in range(n):
        state, tries, replies = f"shopper[{i}]", f"tries[{i}]", f"replies[{i}]"
        actions += [
            (f"{state} == browsing", f"{state} = filling; {tries} = 0"),
            (f"{state} == filling && nfull(orders)", f"{state} = waiting; orders!{i}"),
            (f"{state} == waiting && {replies}?[false]", f"{state} = refused; {replies}?false"),
            (f"{state} == waiting && {replies}?[true]", f"{state} = served; {replies}?true"),
            (f"{state} == refused && {tries} < 1", f"{state} = filling; {tries}++"),
            (f"{state} == refused", f"{state} = browsing; {tries} = 0"),
            (f"{state} == served", f"{state} = browsing; {tries} = 0"),
        ]
    return _process(variables, actions, "till != idle && shopper[client] != waiting")
