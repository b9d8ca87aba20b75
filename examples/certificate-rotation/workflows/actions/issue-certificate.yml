apiVersion: smithy.ai/v1alpha1
kind: Action
metadata:
  name: issue-certificate
  description: Has the authority issue a certificate, and checks that it names the host.

inputs:
  host: {type: string, required: true}
  days: {type: integer, default: 90}

steps:
  - uses: http.request
    id: issued
    idempotent: true  # the authority honours the Idempotency-Key, which a repeat keeps
    with: {endpoint: authority, path: /certificates, json: {host: "{{ inputs.host }}", days: "{{ inputs.days }}"}}
  - uses: fail
    if: "{{ inputs.host not in steps.issued.body.names }}"
    with: {message: "the new certificate does not name {{ inputs.host }}; check the authority's profile"}

outputs:
  serial: "{{ steps.issued.body.serial }}"
