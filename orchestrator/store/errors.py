"""Why the store could not be used."""


class StoreDown(Exception):
    """It cannot be written now. Nothing is known to have been committed."""


class NotBegun(StoreDown):
    """No transaction could be opened, so the unit can simply be offered again."""


class CannotOpen(Exception):
    """Start-up must stop. The message names the place and what to try."""
