# shellcheck shell=bash
# Gitea, the real forge that the connector's tests and the end-to-end tests run against.
if [ ! -x "$TOOLS/gitea/bin/gitea" ]; then
    command -v micromamba >/dev/null || {
        echo "Gitea comes from conda-forge: install micromamba first." >&2
        exit 1
    }
    micromamba create -y -q -p "$TOOLS/gitea" -c conda-forge "gitea=1.25"
fi
# The prefix holds a git of its own, which must not replace the system's.
mkdir -p "$TOOLS/gitea-bin"
ln -sf "$TOOLS/gitea/bin/gitea" "$TOOLS/gitea-bin/gitea"
export PATH="$TOOLS/gitea-bin:$PATH"
