"""The `gluesim` command, from the same compiled code as the package."""

import os
import sys

from . import _core


def main() -> int:
    return _core.main([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
