import sys

from bm25store.cli import main

if __name__ == "__main__":
    sys.exit(main())
