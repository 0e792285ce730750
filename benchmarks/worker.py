"""The far end of `processes.call`: replace a pickled call by its pickled result."""

import pickle
import sys
from pathlib import Path

if __name__ == "__main__":
    parcel = Path(sys.argv[1])
    function, arguments = pickle.loads(parcel.read_bytes())
    parcel.write_bytes(pickle.dumps(function(*arguments)))
