# shellcheck shell=bash
# The browser that the dashboard's tests drive through Playwright.
command -v chromium >/dev/null || apt-get install -y -qq --no-install-recommends chromium >/dev/null
