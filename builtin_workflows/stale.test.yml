kind: WorkflowTest
workflow: stale
vars: {repos: [acme/api], schedule: "0 3 * * MON"}
given:
  now: 2030-01-07T02:00:00Z

scenarios:
  - name: it warns once, waits, and closes
    given:
      issues:
        - {title: Old, age: 90d}
        - {title: Recent, age: 10d}
        - {title: Pinned, age: 90d, labels: Pinned}
      pulls: [{title: Old too, age: 90d}]
    steps:
      - wait: 2h
      - expect:
          writes:
            - issue.label: {number: 1, added: [stale]}
            - issue.comment: {number: 1, body: {contains: gone quiet}}
      - wait: 7d
      - expect: {writes: []}
      - wait: 14d
      - expect:
          writes: [{issue.close: {number: 1}}, {issue.comment: {number: 1, body: {contains: Nobody answered}}}]

  - name: a comment whose webhook was lost still prevents the closing
    given: {issues: [{title: Old, age: 90d}]}
    steps:
      - wait: 2h
      - {comment: "Still happens. <!-- stale -->", by: carol, lost: true}
      - wait: 21d
      - expect: {issue: {state: open, labels: []}}

  - name: a comment, an edit or a reopening takes the label off at once
    given:
      issues:
        - {title: Warned, labels: [stale, bug], count: 2}
        - {title: Closed, labels: stale, state: closed}
        - {title: Never warned}
    steps:
      - {comment: Still happens., by: carol, on: 1}
      - {edit: {body: More details.}, on: 2}
      - {reopen: , on: 3}
      - {comment: Hello., on: 4}
      - expect:
          writes: {count: 3, each: {issue.label: {removed: [stale]}}}
          decision: {outcome: when-false}

  - name: it never closes without its own warning as the last word, nor what is exempt
    given:
      issues:
        - {title: Labelled by hand, age: 30d, labels: stale}
        - {title: Reopened unseen, age: 30d, labels: stale, comments: [{body: Nobody answered., by: smithy, age: 20d}]}
        - {title: Pinned, age: 30d, labels: [stale, pinned], comments: [{body: <!-- stale -->, by: smithy, age: 20d}]}
    steps:
      - wait: 2h
      - expect: {writes: {count: 2, each: {issue.label: {removed: [stale]}}}}

  - name: it takes on a backlog at its pace, longest quiet first
    vars: {perSweep: 2}
    given:
      issues:
        - {title: Old, age: 90d, count: 120}
        - {title: Oldest, age: 400d}
    steps:
      - wait: 2h
      - expect: {writes: [{issue.label: {number: 121}}, issue.comment, issue.label, issue.comment]}
      - wait: 7d
      - expect: {writes: {count: 4}}

  - name: someone who speaks during a sweep is heard
    vars: {schedule: ""}
    given:
      issues:
        - {title: Warned, age: 90d, labels: stale, comments: [{body: <!-- stale -->, by: smithy, age: 20d}]}
        - {title: Old, age: 90d}
    stubs:
      issue.read: [{fail: Bad gateway, transient: true}, {real: true}]
    steps:
      - start
      - {comment: Wait!, by: carol, on: 1, lost: true}
      - stubs: {issue.read: [{when: {issue: "2"}, fail: Bad gateway, transient: true}, {real: true}]}
      - wait: 5s
      - {comment: Me too., by: carol, on: 2, lost: true}
      - stubs: {issue.read: {real: true}}
      - wait: 1m
      - expect: {status: completed, writes: [{issue.label: {number: 1, removed: [stale]}}]}

  - name: a repository that cannot be read stops no other, and one that is not listed is left alone
    vars: {repos: [acme/gone, acme/api]}
    given:
      issues: [{title: Old, age: 90d}]
      repos: {acme/web: {issues: [{title: Old, age: 90d}]}}
    steps:
      - wait: 2h
      - expect: {flags: [degraded], writes: [{issue.label: {repo: acme/api}}, issue.comment]}
