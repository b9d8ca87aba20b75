import re
from pathlib import Path

import pytest

from orchestrator.language.loader import load_texts
from orchestrator.language.model import Toolbox
from orchestrator.plugins import all_actions
from tests.support.language import problems, workflow

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["workflows.md", "steps.md"])
def test_the_manuals_examples_load_without_a_warning(page):
    examples = re.findall(r"```(yaml|markdown)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    files = {}
    for number, (language, text) in enumerate(examples):
        name = "needs-info" if "routing:" in text else f"example-{number}"
        file = f"{name}.{'md' if language == 'markdown' else 'yml'}"
        files[file] = text if "apiVersion" in text else workflow(text, name)
    library = load_texts(files, Toolbox(all_actions()))
    assert (problems(library), list(map(str, library.warnings))) == ([], [])
    assert len(library.workflows) == len(examples) > 0
