apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: greeter
  description: Answers when an issue is assigned to the bot.

on:
  issue.assigned:
    from: triage
    steps:
      - uses: issue.comment
        with:
          body: Hello! I have picked up {{ event.issueRef | displayRef }}.
