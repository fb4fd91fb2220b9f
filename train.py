"""The same as `crosslight train`."""

import sys

from crosslight.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
