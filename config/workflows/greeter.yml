apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: greeter
  description: Answers when an issue is assigned to the bot.

routing:
  - event: issue.assigned
    when: "{{ event.assignee == 'smithy' }}"
    action: create
    key: "{{ repo.fullName }}#{{ event.issueRef }}"

state:
  initial: new
  terminal: done
  new:
    on:
      issue.assigned:
        to: done
        steps:
          - uses: issue.comment
            with:
              body: 'Hello! I have picked up {{ event.issueRef | displayRef }}, "{{ event.issueTitle | plain }}".'
  done:
    on: {}
