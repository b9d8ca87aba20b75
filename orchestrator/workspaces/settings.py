"""The `runtime:` section of the configuration."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from orchestrator.sdk import Model


class DockerSettings(Model):
    """Workspaces as containers, through Docker or Podman on this machine."""

    command: str = "docker"
    """The client program, `docker` or `podman`, with any options that go before its subcommand."""
    task_image: str = "treadle-task"
    """The image that workspaces run. It needs git, socat and the agents' programs."""
    network: str = "bridge"
    """The container network. With `none`, a workspace reaches the proxy and nothing else."""
    memory: str = ""
    """The most memory for each command, such as `4g`. Empty is no limit."""
    pids_limit: int = Field(default=2048, ge=16)
    """The most processes and threads for each command."""


class BubblewrapSettings(Model):
    """Workspaces as Linux namespaces around this machine's own programs. Needs no daemon."""

    command: str = "bwrap"
    """The bubblewrap program."""
    network: Literal["none", "host"] = "none"
    """With `none`, a workspace reaches only the proxy. With `host`, all that this machine reaches."""
    tools: list[str] = Field(default_factory=list)
    """Absolute paths of folders shown read-only beside /usr. Each one's `bin` folder goes on PATH."""

    @model_validator(mode="after")
    def _absolute_tools(self) -> Self:
        for folder in self.tools:
            if not folder.startswith("/"):
                raise ValueError(f"the tools folder {folder} is relative; write its absolute path")
        return self


class RuntimeSettings(Model):
    """Where commands and agents run. With neither set, workflows that need a workspace are left out."""

    docker: DockerSettings | None = None
    """Containers, through Docker or Podman."""
    bubblewrap: BubblewrapSettings | None = None
    """Namespaces, with no daemon."""

    @model_validator(mode="before")
    @classmethod
    def _bare_key_means_defaults(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: {} if value is None else value for name, value in data.items()}
        return data

    @model_validator(mode="after")
    def _at_most_one(self) -> Self:
        if self.docker and self.bubblewrap:
            raise ValueError("both docker and bubblewrap are set; keep one")
        return self

    @property
    def configured(self) -> bool:
        return bool(self.docker or self.bubblewrap)
