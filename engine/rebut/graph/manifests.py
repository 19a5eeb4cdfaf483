"""The graph's part of the manifest."""

from rebut.graph.assessing import Assessment
from rebut.graph.sources import Sources
from rebut.model.structure import Waiver
from rebut.report.manifest import AppliedWaiver, Manifest, OpaqueElement


def graph_manifest(assessment: Assessment, sources: Sources, digest: str) -> Manifest:
    nodes, opacity = assessment.graph.of_sort("Node"), assessment.opacity
    blocks = [
        OpaqueElement(element=block.id, block=True, assumption=block.values.get("assumption", ""))
        for block in opacity.blocks
    ]
    spread = [OpaqueElement(element=name) for name in sorted(one.id for one in opacity.spread)]
    used = dict.fromkeys(waiver for outcome in assessment.outcomes for _, waiver in outcome.waived)
    waivers = tuple(
        AppliedWaiver(invariant=written.invariant, element=waiver.values["subject"].id, reason=written.reason)
        for waiver in used
        if isinstance(written := waiver.declaration, Waiver)
    )
    assumptions = sorted({f"the assumption {block.assumption}" for block in blocks if block.assumption})
    if assessment.graph.stipulations:
        assumptions.append("that the code keeps each `guarantee`, and each quantity stays in its range")
    return Manifest(
        digest=digest,
        claims=tuple(assessment.assurances),
        not_applicable=tuple(assessment.not_applicable),
        opaque=(*blocks, *spread),
        waivers=waivers,
        trusted_base=("that the code does only what the graph declares", *assumptions)
        if assessment.claims
        else (),
        tied_to_code=sources.ties,
        untied_nodes=sum(not node.values.get("source") for node in nodes) or None,
    )
