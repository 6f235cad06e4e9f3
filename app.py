"""`python app.py` is `discern serve`. A Hugging Face Space starts here."""

import sys

from discern_core.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
