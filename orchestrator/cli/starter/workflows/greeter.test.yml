apiVersion: smithy.ai/v1alpha1
kind: WorkflowTest
workflow: greeter
given:
  people: {dana: triage}

scenarios:
  - name: answers when it is assigned
    steps:
      - openIssue: The build is slow
      - assign: smithy
        by: dana
      - expect:
          status: completed
          writes:
            - issue.comment:
                body: "Hello! I have picked up #1."

  - name: does nothing for a stranger
    steps:
      - openIssue: The build is slow
      - assign: smithy
        by: stranger
      - expect:
          decision: {outcome: no-access}
          writes: []
