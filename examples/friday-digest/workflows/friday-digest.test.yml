kind: WorkflowTest
workflow: friday-digest
config:
  workflows: {knowledgeDir: ../knowledge}
given:
  now: 2030-01-10T12:00:00Z  # a Thursday
  pulls:
    - {title: Cache the search index, state: merged, age: 2d}
    - {title: Last month's work, state: merged, age: 30d}
    - {title: An abandoned idea, state: closed, age: 1d}
  repos:
    vendor/framework: {issues: [{title: Version 4 is out, labels: announcement, age: 60d}]}
stubs:
  agent: {outputs: {reply: "Search is faster, thanks to @carol."}}

scenarios:
  - name: on Friday it posts and keeps a digest of the week, with what the watch found
    alongside: [upstream-watch]
    steps:
      - {openIssue: {title: Version 5 drops Python 3.10, labels: announcement}, repo: vendor/framework}
      - wait: 25h
      - expect:
          writes: [{issue.create: {repo: acme/api, title: "Upstream: Version 5 drops Python 3.10"}}]
      - wait: 1h
      - expect:
          calls:
            agent:
              - tools: []
                prompt:
                  contains: [Keep to 200 words, Cache the search index, Version 5, "plans.md#goals-for-this-quarter"]
                  lacks: [Last month, abandoned, Version 4, Invoices, most room]
          writes: [{issue.create: {title: Digest of 2030-01-11, body: {contains: Search is faster, lacks: "@carol"}}}]
          artifacts: {digest.md: "Search is faster, thanks to @carol."}
          notes: {contains: {contains: "guideline house-style, SHA-256"}}

  - name: started by hand, it takes a topic
    steps:
      - start: {inputs: {focus: invoices}}
      - expect:
          calls: {agent: [{prompt: {contains: ["this topic: invoices", new ledger], lacks: Halve}}]}

  - name: the watch reports each announcement once, and none from before it began
    workflow: upstream-watch
    steps:
      - {openIssue: {title: A bug}, repo: vendor/framework}
      - openIssue: {title: Version 5 is out, labels: announcement}
      - wait: 13h
      - expect: {writes: [{issue.create: {title: "Upstream: Version 5 is out", labels: [upstream]}}]}
