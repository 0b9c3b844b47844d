class GraphError(Exception):
    """A mistake in a graph. The message says how to fix it."""


class Unavailable(Exception):
    """Raise this in a task to say that it could not start and changed nothing. It is not retried."""


class JobFailed(Exception):
    """Raised in a node by a step whose job failed. Left uncaught, the agent apologises and offers a way on."""

    def __init__(self, task: str, *, unavailable: bool) -> None:
        super().__init__(f"{task} {'is unavailable' if unavailable else 'failed'}")
        self.task, self.unavailable = task, unavailable
