"""A local worker. It gets a parcel from its parent through a private file, and leaves the result or the error there."""

import pickle
import sys
from pathlib import Path

from crosslight.errors import InputError
from crosslight.sweeps.parcels import work

if __name__ == "__main__":
    path = Path(sys.argv[1])
    try:
        path.write_bytes(pickle.dumps(work(pickle.loads(path.read_bytes()))))
    except InputError as error:
        path.write_bytes(pickle.dumps(InputError(str(error))))
