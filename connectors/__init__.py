"""One package a provider. Each imports `orchestrator.sdk` alone and is found through an entry point."""
