"""`python -m benchmarks [NAME…]` prints each figure beside its mark, and exits 1 if one is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import authoring, engine, pages

_ALL = {
    measure.__name__: measure
    for measure in (
        engine.sqlite,
        engine.postgresql,
        engine.unclaimed,
        engine.latency,
        engine.scale,
        engine.foreach,
        authoring.authoring,
        pages.pages,
    )
}

parser = argparse.ArgumentParser("benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(_ALL))
names = parser.parse_args().names or list(_ALL)
if unknown := set(names) - set(_ALL):
    parser.error(f"there is no benchmark {unknown.pop()}; choose from {', '.join(_ALL)}")
missed = False
for name in names:
    with tempfile.TemporaryDirectory(prefix="treadle-benchmark-") as folder:
        for figure in _ALL[name](Path(folder)):
            print(figure, flush=True)
            missed |= not figure.reached
sys.exit(missed)
