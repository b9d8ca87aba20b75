apiVersion: smithy.ai/v1alpha1
kind: WorkflowTest
workflow: similar-issues
given:
  issues: [The build is slow, Add a dark theme]
stubs:
  # It only reads the forge, so it is safe to run.
  similar.find: {real: true}

scenarios:
  - name: points at an issue with nearly the same title
    steps:
      - openIssue: The build is so slow
      - expect:
          writes:
            - issue.comment: {number: 3, body: "This looks like #1."}

  - name: says nothing about something new
    steps:
      - openIssue: It crashes on start
      - expect: {status: completed, writes: []}
