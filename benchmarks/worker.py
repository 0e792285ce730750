"""The far end of `processes.call`: replace a pickled call by its pickled result."""

import pickle
import sys
from pathlib import Path

from validation.release import import_from

if __name__ == "__main__":
    parcel, package = Path(sys.argv[1]), sys.argv[2]
    import_from(package)
    function, arguments = pickle.loads(parcel.read_bytes())
    parcel.write_bytes(pickle.dumps(function(*arguments)))
