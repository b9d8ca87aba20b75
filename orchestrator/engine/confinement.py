"""Keeping the steps of a repository's workflow inside that repository, whatever their inputs came out as."""

from dataclasses import replace

from orchestrator.engine import correlations, homes
from orchestrator.engine.actions.declare import StoreAction
from orchestrator.engine.actions.state import Correlation
from orchestrator.engine.parts import Parts
from orchestrator.language.model import Workflow
from orchestrator.sdk import Action, Deployment, Model, StepFailed
from orchestrator.sdk.actions import Confinement
from orchestrator.store.tables import RunRow
from orchestrator.store.transaction import Tx


def deployment_for(parts: Parts, workflow: str) -> Deployment:
    """The deployment as a workflow's actions see it. Forge actions are admitted by what this says."""
    whole, policy = parts.settings.deployment, parts.settings.repository_workflows
    if not (home := homes.home_of(workflow)):
        return whole
    source, _, repo_id = home.rpartition(":")
    return replace(
        whole,
        connectors={name: connector for name, connector in whole.connectors.items() if name == source},
        default_vcs=source,
        default_tracker="",
        confinement=Confinement(source, repo_id, policy.actors if policy else frozenset()),
    )


async def confine_outside(
    parts: Parts, workflow: Workflow, run: RunRow, action: Action, inputs: Model
) -> None:
    if homes.home_of(run.workflow):
        await parts.store.transact(lambda tx: confine(tx, parts, workflow, run, action, inputs))


def confine(tx: Tx, parts: Parts, workflow: Workflow, run: RunRow, action: Action, inputs: Model) -> Model:
    """The inputs that the action may be called with, or StepFailed."""
    if not (home := homes.home_of(run.workflow)):
        return inputs
    policy = parts.settings.repository_workflows
    # The operator's own `onFailure` steps are not among those used.
    if action.name in workflow.actions_used and not (policy and action.name in policy.actions):
        raise StepFailed(
            f"a repository's workflow may no longer use {action.name}; "
            "ask the operator to add it to `repositoryWorkflows.allow`"
        )
    given = {name: getattr(inputs, name, None) for name in action.input_names}
    if given.get("secrets"):
        raise StepFailed("a repository's workflow gets no secrets; remove `secrets`")
    for name in ("run", "to"):
        other = tx.runs.first(id=str(given[name])) if given.get(name) else None
        if other and other.id != run.parent_id and homes.home_of(other.workflow) != home:
            raise StepFailed(f"`{name}` must be a run of this repository's own workflows, not {other.id}")
    if isinstance(inputs, Correlation):
        return _own_correlation(run, inputs)
    if isinstance(action, StoreAction) and "workflow" in given:
        return inputs.model_copy(update={"workflow": _own_workflow(tx, parts, home, str(given["workflow"]))})
    return inputs


def _own_workflow(tx: Tx, parts: Parts, home: str, asked: str) -> str:
    name = asked if homes.home_of(asked) == home else homes.name_in(home, asked)
    entries = parts.definitions.current(tx).entries
    if name not in entries:
        own = ", ".join(homes.plain_name(other) for other in entries if homes.home_of(other) == home)
        raise StepFailed(f"`workflow` must be one of this repository's own ({own}), not `{asked}`")
    return name


def _own_correlation(run: RunRow, inputs: Correlation) -> Correlation:
    assert run.repo
    source, full_name = run.repo["source"], run.repo["fullName"]
    ref = correlations.parse_ref(inputs.kind, inputs.ref)
    if inputs.target not in ("", source) or (ref and ref.repo not in ("", full_name.casefold())):
        raise StepFailed(
            f"a repository's workflow correlates only what is in {full_name} on {source}; "
            "check `ref` and `target`"
        )
    # Without a target it would also own the issue of that name on every other connector.
    return inputs.model_copy(update={"target": source})
