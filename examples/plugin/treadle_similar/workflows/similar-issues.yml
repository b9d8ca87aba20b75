apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: similar-issues
  description: Points a new issue at open ones with a similar title.

vars:
  threshold: 0.8

on:
  issue.opened:
    steps:
      - uses: similar.find
        id: similar
        with: {title: "{{ event.issueTitle }}", threshold: "{{ vars.threshold }}"}
      - uses: issue.comment
        if: "{{ steps.similar.issues | length > 0 }}"
        with:
          body: "This looks like #{{ steps.similar.issues | join(', #') }}."
