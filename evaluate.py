"""The same as `crosslight evaluate`."""

import sys

from crosslight.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
