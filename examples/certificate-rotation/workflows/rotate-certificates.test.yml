kind: WorkflowTest
workflow: rotate-certificates
vars:
  inventory: {web: [web-1, web-2, web-3], mail: [mail-1]}
config:
  users: {olga: {roles: [operator]}, sam: {roles: [operator, security]}}
stubs:
  issued:
    - {when: {json: {host: web-1}}, outputs: {body: {serial: A1, names: [web-1]}}}
    - {when: {json: {host: web-2}}, outputs: {body: {serial: A2, names: [web-2]}}}
    - {outputs: {body: {serial: A3, names: [web-3]}}}
  served: [{outputs: {body: {serial: A1}}}, {outputs: {body: {serial: A2}}}, {outputs: {body: {serial: A3}}}]

scenarios:
  - name: one host goes first, and the rest of its group once security agrees
    steps:
      - {start: {inputs: {group: web}}, by: olga}
      - expect: {calls: {install: [{path: /hosts/web-1/certificate, json: {serial: A1}}]}}
      - {approveGate: {gate: carry-on, reason: Looks fine.}, by: olga, refused: needs the role}
      - {approveGate: {gate: carry-on, reason: Checked the chain.}, by: sam}
      - expect:
          status: completed
          calls: {install: [{path: /hosts/web-2/certificate}, {path: /hosts/web-3/certificate}]}
          outputs: {rotated: [{host: web-1, serial: A1}, {host: web-2, serial: A2}, {host: web-3, serial: A3}]}
          artifacts: {serials.json: {contains: A3}}

  - name: a host that keeps its old certificate stops the runbook
    stubs: {served: {outputs: {body: {serial: OLD}}}}
    steps:
      - start: {inputs: {group: web}}
      - expect: {error: {contains: web-1 does not serve A1}, gates: []}

  - name: a certificate for another host is never installed
    steps:
      - start: {inputs: {group: mail}}
      - expect: {error: {contains: does not name mail-1}, calls: {install: []}}
