apiVersion: smithy.ai/v1alpha1
kind: Workflow
metadata:
  name: upstream-watch
  description: Opens an issue for each new announcement upstream. The Friday digest reads those issues.

vars: {upstream: vendor/framework, repo: acme/api}

triggers:
  - watch:
      uses: issue.list
      with: {repo: "{{ vars.upstream }}", labels: announcement, state: all, limit: 50}
      items: "{{ items }}"
      key: "{{ item.issueRef }}"
      every: 6h

on:
  start:
    when: "{{ event.trigger == 'watch' }}"
    steps:
      - uses: issue.create
        with:
          repo: "{{ vars.repo }}"
          title: "Upstream: {{ event.item.title | plain | truncate(200) }}"
          body: "See {{ event.item.url }}"
          labels: upstream
