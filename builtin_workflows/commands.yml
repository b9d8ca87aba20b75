apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: commands
  description: Answers /label, /unlabel, /close, /reopen, /hold and /unhold, by the sender's access.

vars:
  repos: []
  labelFrom: triage   # each of these three is read, triage, write or admin
  closeFrom: triage
  holdFrom: write
  holdLabel: hold
  # Other workflows trust a label that this bot adds, as they would a maintainer's.
  # So `labelFrom` opens only these, and any other takes write access.
  openLabels: [bug, documentation, duplicate, enhancement, question, area/*, kind/*, priority/*]

repos: "{{ vars.repos }}"

on:
  command:label:
    - when: &open "{{ event.argv != [] and event.argv | reject('named', vars.openLabels) == [] }}"
      from: "{{ vars.labelFrom }}"
      steps: &add [{uses: issue.label, with: {labels: "{{ event.argv }}"}}]
    - {when: &any "{{ event.argv != [] }}", from: write, steps: *add}
    - &refuse {steps: [{uses: explain}]}

  command:unlabel:
    - when: *open
      from: "{{ vars.labelFrom }}"
      steps: &remove [{uses: issue.label, with: {remove: "{{ event.argv }}"}}]
    - {when: *any, from: write, steps: *remove}
    - *refuse

  command:close:
    - {from: "{{ vars.closeFrom }}", steps: [{uses: issue.close}]}
    - *refuse

  command:reopen:
    - {from: "{{ vars.closeFrom }}", steps: [{uses: issue.reopen}]}
    - *refuse

  command:hold:
    - {from: "{{ vars.holdFrom }}", steps: [{uses: issue.label, with: {label: "{{ vars.holdLabel }}"}}]}
    - *refuse

  command:unhold:
    - {from: "{{ vars.holdFrom }}", steps: [{uses: issue.label, with: {remove: "{{ vars.holdLabel }}"}}]}
    - *refuse

actions:
  explain:
    steps:
      - uses: issue.comment
        with:
          sticky: "refused-{{ event.commentId }}"  # one reply, however many commands the comment holds
          body: |
            @{{ event.sender }}, I could not do all that you asked. These are the rules here:

            | Command | Access needed |
            | --- | --- |
            | `/label` or `/unlabel` with `{{ vars.openLabels | join('`, `') }}` | {{ vars.labelFrom }} |
            | `/label` or `/unlabel` with other labels | write |
            | `/close`, `/reopen` | {{ vars.closeFrom }} |
            | `/hold`, `/unhold` | {{ vars.holdFrom }} |

onFailure:
  - uses: issue.comment
    with:
      sticky: "failed-{{ event.commentId }}"
      body: "@{{ event.sender }}, `/{{ event.command }}` failed: {{ error.message | plain }}"
