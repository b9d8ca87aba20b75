"""The shipped workflows, their prompts and their scenarios."""
