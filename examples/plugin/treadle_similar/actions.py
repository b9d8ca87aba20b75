from difflib import SequenceMatcher

from pydantic import Field

from orchestrator.sdk import Effect, Model, StepContext, StepFailed, action


class Inputs(Model):
    title: str
    threshold: float = Field(default=0.8, ge=0, le=1)
    """How alike two titles must be, where 1 is the same."""


class Outputs(Model):
    issues: list[str]
    """Their numbers, newest first."""


@action("similar.find", effect=Effect.READ, capability="issues")
async def find(step: StepContext, inputs: Inputs) -> Outputs:
    """Finds the other open issues with a title like this one."""
    if step.event_about.issue is None:
        raise StepFailed("the event is not about an issue; use similar.find on an issue's event")
    connector, subject = step.event_about.issue
    forge = step.deployment.connectors[connector].forge(step.deployment.default_actor)
    return Outputs(
        issues=[
            issue.ref
            async for issue in forge.issues(subject.repo)
            if issue.ref != subject.ref
            and SequenceMatcher(None, inputs.title.lower(), issue.title.lower()).ratio() >= inputs.threshold
        ]
    )
