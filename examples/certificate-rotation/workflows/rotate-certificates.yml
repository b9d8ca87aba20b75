apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: rotate-certificates
  description: Replaces the certificates of one group of hosts, the first before the rest.

vars:
  inventory:
    web: [web-1.example.com, web-2.example.com, web-3.example.com]
    mail: [mail-1.example.com]

inputs:
  group: {type: string, required: true, enum: [web, mail]}
  days: {type: integer, default: 90, description: How long the new certificates last}

permissions: {allow: [http.request, fail, gate.await, artifact.put]}
concurrency: {group: "{{ inputs.group }}", mode: skip}

on:
  start:
    steps:
      - {uses: rotate, id: first, with: {host: "{{ vars.inventory[inputs.group][0] }}", days: "{{ inputs.days }}"}}
      - uses: gate.await
        with:
          key: carry-on
          wait: true
          role: security
          requireReason: true
          timeout: 1d
          prompt: "{{ steps.first.host }} serves {{ steps.first.serial }}. Go on with the rest?"
      - uses: foreach
        id: rest
        with: {items: "{{ vars.inventory[inputs.group][1:] }}"}
        steps: [{uses: rotate, id: one, with: {host: "{{ item }}", days: "{{ inputs.days }}"}}]
      - uses: artifact.put
        with:
          name: serials.json
          content: &rotated "{{ [steps.first] + steps.rest.results | map(attribute='one') }}"

outputs:
  rotated: *rotated

actions:
  rotate:
    inputs:
      host: {type: string, required: true}
      days: {type: integer, required: true}
    steps:
      - {uses: issue-certificate, id: new, with: {host: "{{ inputs.host }}", days: "{{ inputs.days }}"}}
      - {uses: install-certificate, with: {host: "{{ inputs.host }}", serial: "{{ steps.new.serial }}"}}
    outputs:
      host: "{{ inputs.host }}"
      serial: "{{ steps.new.serial }}"
