kind: WorkflowTest
workflow: deliver
given:
  files: {README.md: Hello}
stubs:
  build: {files: {dist/manifest.json: '{"image": "api:1"}'}}
  regions: {outputs: {stdout: '["eu", "us"]'}}
  deploy:
    - {when: {path: {contains: /eu}}, outputs: {body: {url: "https://eu.example.com"}}}
    - {outputs: {body: {url: "https://us.example.com"}}}

scenarios:
  - name: production gets the approved version, and a second delivery waits its turn
    steps:
      - {start: {inputs: {environment: prod}}, refused: "must be one of staging, production"}
      - start: {inputs: {environment: production}}
      - expect:
          gates: [{key: ship, subject: manifest.json v1}]
          calls: {suite: {count: 4}, deploy: []}
      - start: {inputs: {environment: production}}
      - expect: {runs: [{status: waiting}, {status: pending}]}
      - {approveGate: {gate: ship, subject: manifest.json v2}, refused: is now about}
      - approveGate: {gate: ship, subject: manifest.json v1}
      - expect:
          calls: {deploy: [{path: /production/eu, json: {image: "api:1"}}, {path: /production/us}]}
          runs:
            - {status: completed, outputs: {urls: ["https://eu.example.com", "https://us.example.com"]}}
            - {status: waiting}

  - name: a failed test stops the build, and is announced
    stubs:
      suite: [{when: {command: {contains: postgres}}, outputs: {exitCode: 1, stdout: 2 failed}}]
    steps:
      - start: {inputs: {environment: staging}}
      - expect:
          status: failed
          calls: {build: [], deploy: [], notice: [{json: {text: {contains: staging stopped at suite}}}]}

  - name: a merge calls it for staging, and reports its outputs
    workflow: stage-on-merge
    alongside: [deliver]
    given: {pulls: [Fix]}
    steps:
      - merge
      - expect:
          writes: [{pr.comment: {body: "This is on staging: https://eu.example.com, https://us.example.com"}}]
