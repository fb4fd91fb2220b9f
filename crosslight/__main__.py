import sys

from crosslight.cli import main

sys.exit(main())
