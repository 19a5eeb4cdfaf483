"""Short ways to write a definition in the Amazon States Language, and to ask about it."""

import json
import re

from rebut import api

LAMBDA = "arn:aws:states:::lambda:invoke"
CALLBACK = "arn:aws:states:::sqs:sendMessage.waitForTaskToken"
ENDS = "eventually succeeded or failed"


def flow(**states):
    return {"StartAt": next(iter(states)), "States": states}


def state(kind, then=None, **fields):
    return {"Type": kind, **fields, **({"Next": then} if then else {"End": True})}


def step(then=None, **fields):
    return state("Pass", then, **fields)


def task(then=None, **fields):
    return state("Task", then, **{"Resource": LAMBDA, **fields})


def wait(seconds, then=None):
    return state("Wait", then, Seconds=seconds)


def parallel(*branches, then=None, **fields):
    return state("Parallel", then, Branches=list(branches), **fields)


def each_item(processor, then=None, **fields):
    return state("Map", then, ItemProcessor=processor, **fields)


def choice(*targets, **fields):
    rules = [{"Variable": "$.n", "NumericEquals": n, "Next": target} for n, target in enumerate(targets)]
    return {"Type": "Choice", "Choices": rules, **fields}


def fail(**fields):
    return {"Type": "Fail", **fields}


def retry(*errors, times=3):
    return {"ErrorEquals": list(errors), "MaxAttempts": times}


def catch(*errors, then):
    return {"ErrorEquals": list(errors), "Next": then}


def save(folder, definition):
    (file := folder / "flow.asl.json").write_text(json.dumps(definition, indent=1))
    return file


def verdicts(file, claims):
    reports = {claim: api.check(file.name, root=file.parent, claim=claim) for claim in claims}
    return {
        claim: one.claims[0].verdict.value if one.claims else one.summary for claim, one in reports.items()
    }


def edge_lines(file):
    """The line of each `StartAt`, `Next`, `Default` and true `End`, found in the raw text."""
    keys = r'"(?:StartAt|Next|Default)"\s*:\s*"|"End"\s*:\s*true|^[ -]*(?:StartAt:|Next:|Default:|End: true)'
    lines = enumerate(file.read_text().splitlines(), 1)
    return [number for number, line in lines for _ in re.findall(keys, line)]
