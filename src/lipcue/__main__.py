import sys

from lipcue.cli import main

sys.exit(main())
