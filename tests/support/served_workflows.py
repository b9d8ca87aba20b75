"""Workflows for the tests of the API and of the commands."""

from tests.support.server import ROOT

WORKFLOWS = {
    "greeter": (ROOT / "config" / "workflows" / "greeter.yml").read_text(),
    "echo": """
        inputs:
          text: {type: string, required: true}
          times: {type: integer, default: 1}
        on:
          start:
            steps:
              - {uses: artifact.put, id: saved, with: {name: page.html, content: "{{ inputs.text }}"}}
        outputs: {text: "{{ inputs.text }}", times: "{{ inputs.times }}"}
    """,
    "release": """
        inputs:
          key: {type: string, default: ship}
          role: {type: string, default: ""}
        on:
          start:
            steps:
              - uses: gate.await
                with:
                  key: "{{ inputs.key }}"
                  role: "{{ inputs.role }}"
                  wait: true
                  subject: v1
                  prompt: Ship?
        outputs: {shipped: true}
    """,
    "fragile": """
        on:
          start:
            steps: [{uses: fail, id: snap, with: {message: it broke}}]
          webhook:break:
            steps: [{uses: fail, id: snap, with: {message: it broke}}]
    """,
    "ticket": """
        routing:
          - {event: "webhook:ticket", action: create, key: "{{ event.name_of_ticket }}"}
        state:
          initial: open
          terminal: done
          open:
            on:
              webhook:ticket: {steps: []}
              signal:close:
                to: done
                steps: [{uses: state.var, with: {why: "{{ event.why }}"}}]
    """,
    "family": """
        on:
          start:
            steps: [{uses: run.call, with: {workflow: echo, inputs: {text: from the parent}}}]
    """,
}
