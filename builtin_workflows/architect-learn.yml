apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: architect-learn
  description: Proposes a change to the guidelines when a merged pull request's discussion teaches something.

vars:
  actor: architect
  agent: ""                      # a name under `agent` in the configuration; empty is the default one
  lessonPrefix: architect/learn- # starts the name of each branch that it proposes
  quietFor: 30s                  # comments this close together are answered in one turn

routing:
  - event: pr.merged
    when: "{{ not event.headBranch.startswith(vars.lessonPrefix) }}"
    action: create
    key: "lesson of {{ repo.fullName }}!{{ event.prNumber }}"
  - {event: [pr.merged, pr.closed], action: dispatch, by: pr}
  - event: [pr.commented, pr.review_commented]
    when: "{{ not event.senderIsBot }}"
    from: write
    action: dispatch
    by: pr

state:
  initial: new
  terminal: done

  new:
    on:
      pr.merged:
        to: done
        steps:
          - {uses: repo.context, id: guidelines}
          - {uses: pr.conversation, id: discussion, if: "{{ steps.guidelines.exists }}", with: {from: write}}
          - uses: learn
            id: lesson
            if: "{{ steps.discussion.entries | default([]) | rejectattr('byActor') | selectattr('body') != [] }}"
          - {uses: propose, if: "{{ steps.lesson.action == 'UPDATE' }}"}

  proposed:
    on:
      pr.commented: &follow-up
        debounce: "{{ vars.quietFor }}"
        steps:
          - {uses: git.pull}
          - {uses: agent.run, id: turn, with: {template: architect_learn_comment, agent: "{{ vars.agent }}"}}
          - {uses: agent.ensureCommitted}
          - {uses: git.push, with: {failOnError: true}}
          - uses: pr.reply
            with:
              body: "{{ steps.turn.reply | plain }}"
              discussion: "{{ event.discussionId if event.batchSize == 1 else '' }}"
      pr.review_commented: *follow-up
      pr.merged: {to: done}
      pr.closed: {to: done}

actions:
  learn:
    steps:
      - {uses: repo.cloneUrl, id: code}
      - uses: state.var
        with:
          contextRepo: "{{ steps.guidelines.fullName }}"
          branch: "{{ vars.lessonPrefix }}{{ repo.fullName | slug }}-{{ event.prNumber }}"
      - uses: container.init
        with:
          name: "learn-{{ run.id }}"
          cloneUrl: "{{ steps.guidelines.cloneUrl }}"
          branch: "{{ vars.branch }}"
          extraRepos: "{{ steps.code.cloneUrl }}"
      - uses: agent.runStructured
        id: verdict
        with:
          template: architect_learn
          agent: "{{ vars.agent }}"
          vars: {conversation: "{{ steps.discussion.entries }}"}
          output: {action: string, title: string, description: string}
      - uses: fail
        if: "{{ steps.verdict.action not in ['UPDATE', 'NONE'] }}"
        with: {message: "the agent's `action` is neither UPDATE nor NONE; read the transcript, then cancel the run"}
    outputs:
      action: "{{ steps.verdict.action }}"
      title: "{{ steps.verdict.title }}"
      description: "{{ steps.verdict.description }}"

  propose:
    steps:
      - {uses: agent.ensureCommitted}
      - {uses: git.push, with: {failOnError: true}}
      - uses: pr.create
        id: pull
        with:
          repo: "{{ vars.contextRepo }}"
          title: "{{ steps.lesson.title | trim | default('Update the guidelines', true) }}"
          head: "{{ vars.branch }}"
          base: ""
          body: "{{ steps.lesson.description | plain }}\n\nLearned from {{ event.url }}"
      - {uses: correlate, with: {kind: pr, ref: "{{ vars.contextRepo }}!{{ steps.pull.number }}", target: "{{ repo.source }}"}}
      - {uses: state.set, with: {state: proposed}}

onFailure:
  - uses: pr.comment
    with: {body: "That failed: {{ error.message | plain }}\n\nSee or retry it in [the dashboard]({{ run.url }})."}
