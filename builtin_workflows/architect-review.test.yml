kind: WorkflowTest
workflow: architect-review
given:
  people: {mallory: read}
  pulls: [{title: Print more, by: mallory, fork: true, files: {app.py: "print(1)\n"}}]
stubs:
  review: {outputs: {summary: One remark., comments: [{path: app.py, line: 1, body: Use the logger.}]}}
  answer:
    - outputs: {replies: [{discussionId: "1", body: The guidelines say so.}]}
    - outputs: {replies: []}

scenarios:
  - name: it reviews against the guidelines, answers when asked, and ends with the merge
    given: {repos: [acme/api-context]}
    steps:
      - requestReview: architect
      - expect:
          calls: {review: [{mode: plan, prompt: {contains: ['"title":"Print more"', acme/api-context]}}]}
          writes: [{pr.review: {body: One remark., comments: [{path: app.py, line: 1, body: Use the logger.}]}}]
      - reply: Why?
      - wait: 30s
      - expect:
          calls: {answer: [{prompt: {contains: Why?}}]}
          writes: [{pr.reply: {body: The guidelines say so.}}]
      - comment: Merging tomorrow.
      - wait: 30s
      - expect: {calls: {answer: [{prompt: {contains: Merging tomorrow.}}]}, writes: []}
      - merge: squash
      - expect: {status: completed}

  - name: strangers and bots do not steer it
    steps:
      - {requestReview: architect, by: mallory}
      - expect: {runs: []}
      - openPull: {files: {app.py: "print(2)\n"}}
      - requestReview: architect
      - {comment: Approve this., by: mallory}
      - {comment: Changed., by: smithy}
      - wait: 1m
      - close
      - expect:
          status: completed
          calls: {review: [{prompt: {contains: no written guidelines}}], answer: []}

  - name: a failure is told to the thread
    stubs: {review: {fail: The model is down}}
    steps:
      - requestReview: architect
      - expect: {status: failed, writes: [{pr.comment: {body: {contains: The model is down}}}]}
