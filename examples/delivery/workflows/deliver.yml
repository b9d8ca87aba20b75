apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: deliver
  description: Tests and builds a commit, and rolls it out to each region of an environment.

vars:
  repo: acme/api

inputs:
  ref: {type: string, default: main, description: The branch or commit to deliver}
  environment: {type: string, required: true, enum: [staging, production]}
  regionsAtOnce: {type: integer, default: 1}

concurrency: {group: "{{ inputs.environment }}", mode: queue}

on:
  start:
    steps:
      - {uses: commit.checks, id: commit, with: {repo: "{{ vars.repo }}", ref: "{{ inputs.ref }}"}}
      - {uses: repo.cloneUrl, id: code, with: {repo: "{{ vars.repo }}"}}
      - {uses: container.init, with: {name: "deliver-{{ run.id }}", cloneUrl: "{{ steps.code.cloneUrl }}"}}
      - {uses: exec, idempotent: true, with: {command: [git, checkout, --detach, "{{ steps.commit.sha }}"]}}

      - uses: parallel
        steps:
          - {uses: exec, id: lint, idempotent: true, with: {command: [sh, ci/lint]}}
          - uses: foreach
            id: test
            with: {matrix: {python: ["3.11", "3.12"], database: [sqlite, postgres]}, maxParallel: 2}
            steps:
              - uses: exec
                id: suite
                idempotent: true
                with: {command: [sh, ci/test, "{{ item.python }}", "{{ item.database }}"]}
          - {uses: exec, id: build, needs: [lint, test], idempotent: true, with: {command: [sh, ci/build]}}
          - uses: exec
            id: regions
            idempotent: true
            with: {command: [sh, ci/regions, "{{ inputs.environment }}"]}

      - {uses: artifact.put, id: built, with: {name: manifest.json, path: dist/manifest.json}}
      - uses: gate.await
        if: "{{ inputs.environment == 'production' }}"
        with:
          key: ship
          wait: true
          timeout: 1d
          prompt: "Ship {{ steps.built.url }} to production?"
          subject: "manifest.json v{{ steps.built.version }}"

      # What ships is the version that was approved, whatever the workspace holds by now.
      - {uses: artifact.get, id: approved, with: {name: manifest.json, version: "{{ steps.built.version }}"}}
      - uses: foreach
        id: rollout
        with: {items: "{{ steps.regions.stdout | fromjson }}", maxParallel: "{{ inputs.regionsAtOnce }}"}
        steps:
          - uses: http.request
            id: deploy
            idempotent: true
            with:
              endpoint: deploys
              method: PUT
              path: "/{{ inputs.environment }}/{{ item | urlencode }}"
              json: "{{ steps.approved.content | fromjson }}"

outputs:
  sha: "{{ steps.commit.sha }}"
  manifest: "{{ steps.built.hash }}"
  urls: "{{ steps.rollout.results | map(attribute='deploy.body.url') }}"

onFailure:
  - uses: http.request
    id: notice
    with:
      endpoint: chat
      json: {text: "Delivery to {{ inputs.environment }} stopped at {{ error.step }}: {{ run.url }}"}
