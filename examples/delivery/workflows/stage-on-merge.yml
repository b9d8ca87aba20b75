apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: stage-on-merge
  description: Delivers each merge to staging, and tells the pull request where to see it.

repos: [acme/api]

on:
  pr.merged:
    when: "{{ event.baseBranch == repo.defaultBranch }}"
    steps:
      - uses: run.call
        id: staged
        with: {workflow: deliver, inputs: {ref: "{{ event.mergeSha }}", environment: staging}}
      - {uses: pr.comment, with: {body: "This is on staging: {{ steps.staged.urls | join(', ') }}"}}
