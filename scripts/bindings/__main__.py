"""python -m scripts.bindings: rewrites the generated files that the repository holds."""

import argparse
import sys
from pathlib import Path

from . import comments, fortran, python
from .header import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a stale file or a missing comment")
    parser.add_argument("--native", type=Path, metavar="FILE", help="write only the native module's definitions")
    options = parser.parse_args()
    if options.native:
        options.native.write_text(python.native_definitions())
        return
    files = {ROOT / name: text for name, text in (fortran.files() | python.files()).items()}
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    if options.check and stale:
        sys.exit(f"Run ./dev generate, since the header has changed: {', '.join(map(str, stale))}")
    if options.check and (missing := comments.undocumented()):
        sys.exit(f"The headers do not describe these: {', '.join(missing)}")
    for path in stale:
        path.write_text(files[path])


if __name__ == "__main__":
    main()
