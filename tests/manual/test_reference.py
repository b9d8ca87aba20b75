from pydantic import Field

from docs.reference.generate import pages, shipped_actions, shipped_providers
from orchestrator.cli.descriptions import Described, describe_inputs
from orchestrator.config.sections import ConfigFile
from orchestrator.sdk import Duration, Many, Model, Secret
from orchestrator.sdk.event_fields import EVENTS, FIELD_GROUPS


def undescribed(models):
    assert models
    return [
        f"{name}: {one.name}"
        for name, model in models.items()
        for one in describe_inputs(model)
        if not one.meaning
    ]


def test_the_pages_are_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `make docs`"


def test_every_action_and_input_is_described():
    assert [action.name for action in shipped_actions() if not action.summary] == []
    assert undescribed({action.name: action.inputs for action in shipped_actions()}) == []


def test_every_setting_is_described():
    providers = {names[0]: connector.Settings for connector, names in shipped_providers().items()}
    assert undescribed(providers) == undescribed({"configuration": ConfigFile}) == []


def test_every_event_and_field_is_described():
    parts = (EVENTS, *FIELD_GROUPS.values(), *(kind.own for kind in EVENTS.values()))
    assert [name for part in parts for name, declared in part.items() if not declared.meaning] == []


class Node(Model):
    key: Secret
    children: list["Node"] = Field(default_factory=list)


class Tree(Model):
    wait_for: Duration = 5400
    """How
    long."""
    tags: Many[str] = Field(default_factory=lambda: ["a"])
    nodes: dict[str, Node] = Field(default_factory=dict)


def test_fields_are_described_as_users_write_them():
    assert describe_inputs(Tree) == [
        Described("waitFor", "duration", False, "90m", "How long."),
        Described("tags", "list of string", False, '["a"]', ""),
        Described("nodes", "map", False, "", ""),
        Described("nodes.NAME.key", "secret", True, "", ""),
        Described("nodes.NAME.children", "list of map", False, "", ""),
    ]
    assert [field.name for field in describe_inputs(Node)] == ["key", "children"]
