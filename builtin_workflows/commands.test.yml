kind: WorkflowTest
workflow: commands
vars: {repos: [acme/*]}
given:
  people: {tess: triage, will: write}
  issues: [{title: It crashes, by: carol}]
  pulls: [{title: Fix it, by: carol, fork: true}]

scenarios:
  - name: a triager labels, closes and reopens
    steps:
      - {comment: "/label Bug kind/crash\n/close", by: tess, on: 1}
      - expect: {writes: [{issue.label: {added: [Bug, kind/crash]}}, issue.close]}
      - {comment: "/reopen\n/unlabel kind/*", by: tess}
      - expect: {issue: {state: open, labels: [Bug]}}

  - name: a maintainer holds a pull request, and sets any label
    steps:
      - {comment: "/hold\n/label \"needs design\"", by: will, on: 2}
      - expect: {pull: {labels: [hold, needs design]}}
      - {comment: "/unhold\n/unlabel \"needs design\"", by: will}
      - expect: {pull: {labels: []}}

  - name: a quoted command does nothing, and nor does an unknown one
    steps:
      - on: 1
        comment: |
          > /close

          ```
          /close
          ```
          <!--
          /close
          -->
          Type /close when done.
          /deploy
      - expect: {runs: [], writes: []}

  - name: a refused command gets one reply, and so do many in one comment
    steps:
      - {comment: /close, by: mallory, on: 1}
      - expect: {writes: [{issue.comment: {body: {contains: ["@mallory", "`/close`, `/reopen` | triage"]}}}]}
      - {comment: "/reopen\n/label bug\n/unlabel bug\n/hold\n/unhold", by: mallory}
      - expect: {writes: [issue.comment], issue: {state: open, labels: []}}

  - name: a triager cannot borrow the bot's access
    steps:
      - {label: hold, on: 2}
      - {comment: "/label bug auto-merge\n/unlabel *\n/unhold\n/label", by: tess}
      - expect: {writes: [pr.comment], pull: {labels: [hold]}}

  - name: a command that the forge turns down is answered
    steps:
      - {merge: , on: 2}
      - comment: /reopen
      - expect: {status: failed, writes: [{pr.comment: {body: {contains: "`/reopen` failed"}}}]}

  - name: other repositories are left alone
    steps:
      - {openIssue: Elsewhere, repo: other/api}
      - comment: /close
      - expect: {runs: [], decision: {outcome: other-repo}}
