import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "api"))  # for support.py
from support import POCL

os.environ |= POCL
