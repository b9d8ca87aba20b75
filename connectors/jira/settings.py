"""A `jira` entry under `connectors:`."""

from typing import Self

from pydantic import Field, model_validator

from orchestrator.sdk import ActorSettings, Model, Token
from orchestrator.sdk.hosted import HostedSettings


class JiraActor(ActorSettings):
    account_id: str = ""
    """On Cloud, the account's id. Data Center knows accounts by `username`."""
    email: str = ""
    """On Cloud, the address that goes with the token. Leave it out on Data Center."""
    api_token: Token
    """An API token on Cloud, a personal access token on Data Center."""

    @model_validator(mode="after")
    def _cloud_needs_an_id(self) -> Self:
        if self.email and not self.account_id:
            raise ValueError(
                "a Jira Cloud actor needs its `accountId`; it ends the address of its profile page"
            )
        return self


class IssueMapping(Model):
    repository_field: str = ""
    """The id of the field that names a story's repository as `owner/name` or `owner/name@branch`."""
    allow_stories_without_repository: bool = False
    """Whether a story that leaves `repositoryField` empty yields events too."""
    plan_approved_label: str = "plan-approved"
    """The label that approves a plan, in any letter case."""
    plan_approved_status: str = ""
    """A status that approves a plan when a story is moved to it."""


class JiraSettings(HostedSettings[JiraActor]):
    issue_mapping: IssueMapping = Field(default_factory=IssueMapping)
    """How stories relate to repositories and approvals."""

    @model_validator(mode="after")
    def _one_kind_of_site(self) -> Self:
        if len({bool(actor.email) for actor in self.actors.values()}) > 1:
            raise ValueError(
                "only some actors have an `email`; give all one on Cloud, and none on Data Center"
            )
        return self
