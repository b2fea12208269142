class StartError(Exception):
    """Why the server cannot start, in words for the user."""


class RequestError(Exception):
    """A request that cannot be served, as OpenAI's API would report it."""

    def __init__(self, message: str, code: str, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
