apiVersion: smithy.ai/v1alpha1
kind: Action
metadata:
  name: install-certificate
  description: Has a host take a certificate, and checks that it then serves it.

inputs:
  host: {type: string, required: true}
  serial: {type: string, required: true}

steps:
  - uses: http.request
    id: install
    idempotent: true
    with:
      <<: &certificate {endpoint: fleet, path: "/hosts/{{ inputs.host }}/certificate"}
      method: PUT
      json: {serial: "{{ inputs.serial }}"}
  - {uses: http.request, id: served, with: *certificate}
  - uses: fail
    if: "{{ steps.served.body.serial != inputs.serial }}"
    with: {message: "{{ inputs.host }} does not serve {{ inputs.serial }}; mend it by hand, then skip this step"}
