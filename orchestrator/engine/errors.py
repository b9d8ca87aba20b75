"""Why a person's request was turned down. Each message says what to try."""


class Declined(Exception):
    pass


class NotThere(Declined):
    pass


class Conflict(Declined):
    """It made sense once, but things have moved on."""


class Forbidden(Declined):
    pass


class Invalid(Declined):
    pass
