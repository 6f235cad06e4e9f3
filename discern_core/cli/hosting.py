"""`serve` and `deploy`."""

import discern_core
from discern_core.cli.common import EVERYTHING, Arguments, Commands, command, options


def add_commands(commands: Commands) -> None:
    """Register this file's commands."""
    parser = command(commands, "serve", serve, EVERYTHING)
    parser.add_argument("--host", help="default: GRADIO_SERVER_NAME, else 127.0.0.1")
    parser.add_argument("--port", type=int, help="default: GRADIO_SERVER_PORT, else 7860")
    parser.add_argument("--open", action="store_true", help="open the page in a browser")
    parser = command(commands, "deploy", deploy)
    parser.add_argument("space", metavar="OWNER/NAME")
    parser.add_argument("--public", action="store_true", help="make a new Space public; else it is private")


def serve(arguments: Arguments) -> None:
    """Serve the page and the /check endpoint."""
    from discern_core import web

    discern = discern_core.load(wait=False, **options(arguments))
    web.serve(discern, arguments.host, arguments.port, arguments.open)


def deploy(arguments: Arguments) -> None:
    """Upload the app to a Hugging Face Space."""
    from discern_core.deploy import deploy as upload

    print(upload(arguments.space, arguments.public))
