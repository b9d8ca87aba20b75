apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: architect-review
  description: Reviews a pull request against the guidelines repository, and answers follow-ups.

vars:
  actor: architect
  agent: ""       # a name under `agent` in the configuration; empty is the default one
  quietFor: 30s   # comments this close together are answered in one turn

routing:
  - event: pr.review_requested
    when: "{{ event.reviewer == vars.actor }}"
    from: write
    action: create
    key: "{{ repo.fullName }}!{{ event.prNumber }}"
  - event: [pr.commented, pr.review_commented]
    when: "{{ not event.senderIsBot }}"
    from: write
    action: dispatch
    by: pr
  - {event: [pr.merged, pr.closed], action: dispatch, by: pr}

state:
  initial: reviewing
  terminal: done
  reviewing:
    on:
      pr.review_requested:
        steps:
          - {uses: check-out}
          - uses: agent.runStructured
            id: review
            with:
              template: architect_review
              mode: plan
              agent: "{{ vars.agent }}"
              vars: {diff_path: /tmp/change.diff}
              output: {summary: string, comments: [{path: string, line: integer, body: string}]}
          - uses: pr.review
            with:
              summary: "{{ steps.review.summary | trim | default('I have nothing to add.', true) }}"
              comments: "{{ steps.review.comments }}"
      pr.commented: &follow-up
        debounce: "{{ vars.quietFor }}"
        steps:
          - {uses: check-out}
          - uses: agent.runStructured
            id: answer
            with:
              template: architect_review_comment
              agent: "{{ vars.agent }}"
              tools: [Read, Glob, Grep]
              output: {replies: [{discussionId: string, body: string}]}
          - uses: foreach
            with: {items: "{{ steps.answer.replies }}", maxItems: 50}
            steps:
              - {uses: pr.reply, with: {body: "{{ item.body | plain }}", discussion: "{{ item.discussionId }}"}}
      pr.review_commented: *follow-up
      pr.merged: {to: done}
      pr.closed: {to: done}

actions:
  # The agent gets the diff as a file, so that it needs no shell in a stranger's code.
  check-out:
    steps:
      - {uses: repo.cloneUrl, id: code}
      - {uses: repo.context, id: guidelines}
      - {uses: state.var, with: {contextRepo: "{{ steps.guidelines.fullName if steps.guidelines.exists else '' }}"}}
      - uses: container.init
        with:
          name: "review-{{ run.id }}"
          cloneUrl: "{{ steps.code.cloneUrl }}"
          pr: "{{ event.prNumber }}"
          extraRepos: "{{ steps.guidelines.cloneUrl }}"
      - uses: exec
        idempotent: true
        with: {shell: 'git diff "refs/remotes/origin/$(cat /tmp/smithy-base-branch)...HEAD" -- >/tmp/change.diff'}

onFailure:
  - uses: pr.comment
    with: {body: "That failed: {{ error.message | plain }}\n\nSee or retry it in [the dashboard]({{ run.url }})."}
