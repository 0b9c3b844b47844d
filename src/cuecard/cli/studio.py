"""The command that opens the studio."""

from argparse import Namespace

from cuecard.stores import open_store

from . import serving
from .options import Commands


def register(commands: Commands) -> None:
    serving.server_options(commands.add("studio", studio, models=True, creates=True))


def studio(options: Namespace) -> None:
    """Try an agent in a web page, beside its graph. It reloads when the agent's files change."""
    from cuecard.studio import Studio
    from cuecard.studio.reloading import Reloading

    options.store = open_store(options.store)  # Once, so that even one in memory outlasts a reload.
    server = Reloading(lambda: serving.server_for(options), options.store, Studio(options.agent))
    serving.run(server, options, "/studio/")
