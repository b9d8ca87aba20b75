kind: WorkflowTest
workflow: auto-merge
vars: {repos: [acme/api], checks: [test], method: squash}
given:
  people: {dana: write, will: write, tess: triage}
  pulls: [{title: Fix, by: carol, fork: true, files: {a.py: pass}}]

scenarios:
  - name: a fork's pull request merges when labelled, approved and green, and a missing check is pending
    steps:
      - {review: approved, by: dana}
      - check: {name: lint, state: passed}
      - label: Auto-Merge
      - wait: 10s
      - expect: {writes: [{pr.comment: {body: {contains: checks have not finished, lacks: approval}}}]}
      - check: {name: optional, state: failed}
      - check: {name: test, state: passed}
      - wait: 10s
      - expect:
          status: completed
          writes: [{pr.merge: {method: squash}}, {pr.comment: {edited: true, body: {contains: merged}}}]

  - name: a push after approval stops it, until the new commit is approved
    steps:
      - label: auto-merge
      - {review: approved, by: dana}
      - {push: {files: {b.py: pass}}, by: carol}
      - &green {check: {name: test, state: passed}}
      - wait: 10s
      - expect: {writes: [{pr.comment: {body: {contains: needs approval}}}]}
      - {review: approved, by: dana}
      - wait: 10s
      - expect: {pull: {merged: true}}

  - name: a push between the look and the merge stops it
    stubs: {pr.read: [{fail: Bad gateway, transient: true}, {real: true}]}
    steps:
      - {review: approved, by: dana}
      - *green
      - label: auto-merge
      - wait: 10s
      - {push: {files: {b.py: pass}}, by: carol, lost: true}
      - wait: 5s
      - expect: {writes: [{pr.comment: {body: {contains: The forge refused}}}]}

  - name: it does not merge on what it saw before an outage
    stubs: {pr.read: {fail: Bad gateway, transient: true}}
    steps:
      - {review: approved, by: dana}
      - *green
      - label: auto-merge
      - wait: 3m
      - {dismissReview: dana, lost: true}
      - stubs: {pr.read: {real: true}}
      - wait: 11m
      - expect: {writes: [{pr.comment: {body: {contains: needs approval}}}]}

  - name: a merge that fails is not repeated without a new look
    stubs: {pr.merge: [{fail: Bad gateway, transient: true}, {real: true}]}
    steps:
      - {review: approved, by: dana}
      - *green
      - label: auto-merge
      - wait: 10s
      - label: hold
      - wait: 1m
      - expect: {writes: [{pr.comment: {body: {contains: on hold}}}]}

  - name: a label from someone without write access starts nothing, and ends what there was
    steps:
      - {review: approved, by: dana}
      - *green
      - label: auto-merge
      - unlabel: auto-merge
      - {label: auto-merge, by: tess}
      - wait: 1m
      - expect: {runs: [{status: cancelled}], writes: []}

  - name: approvals from outsiders and actors do not count, and nor does an outsider's objection
    config: {actors: [smithy, architect]}
    steps:
      - {review: approved, by: tess}
      - {review: approved, by: architect}
      - {review: changes_requested, by: mallory}
      - *green
      - label: auto-merge
      - wait: 10s
      - expect: {writes: [pr.review, {pr.comment: {body: {contains: needs approval, lacks: asked for changes}}}]}

  - name: /hold blocks it, even in the comment that labels it
    alongside: {commands: {repos: [acme/api]}}
    steps:
      - {review: approved, by: dana}
      - *green
      - {comment: "/label auto-merge\n/hold", by: will}
      - wait: 10s
      - expect: {pull: {merged: false, comments: {contains: {body: {contains: It is on hold}}}}}
      - {comment: /unhold, by: will}
      - wait: 10s
      - expect: {pull: {merged: true}}

  - name: a draft, a request for changes and a failed check each stop it, and a lost webhook only delays it
    steps:
      - markDraft
      - {review: changes_requested, by: will}
      - label: auto-merge
      - {review: approved, by: dana}
      - check: {name: test, state: failed}
      - edit: {title: Fix it}
      - wait: 10s
      - expect: {writes: [{pr.comment: {body: {contains: [a draft, asked for changes, A check has failed]}}}]}
      - markReady
      - dismissReview: will
      - wait: 10s
      - {<<: *green, lost: true}
      - wait: 11m
      - expect: {pull: {merged: true}}

  - name: a label given for another base branch does not count
    steps:
      - {review: approved, by: dana}
      - *green
      - {label: auto-merge, lost: true}
      - send: {event: pr.labeled, with: {label: auto-merge, baseBranch: sandbox}}
      - wait: 10s
      - expect: {writes: [{pr.comment: {body: {contains: base branch has changed}}}]}

  - name: taking the label off ends it, though the webhook is lost
    steps:
      - {review: approved, by: dana}
      - label: auto-merge
      - {unlabel: auto-merge, lost: true}
      - *green
      - wait: 10s
      - expect: {status: completed, writes: [{pr.comment: {body: {contains: Auto-merge is off}}}]}

  - name: a person's closing or merging ends it
    steps:
      - label: auto-merge
      - close
      - reopen
      - merge
      - wait: 10s
      - expect: {status: completed, writes: [{pr.comment: {body: {contains: This is merged}}}]}
