"""Tables, queries, group commit, migrations and schedulers. All SQL lives here."""
