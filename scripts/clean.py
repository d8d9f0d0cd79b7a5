"""Remove unused artefacts: clean.py CONFIG_AS_JSON"""

import json
import sys

from coarselearn.common.errors import plain_errors
from coarselearn.experiment.cleaning import clean

if __name__ == "__main__":
    with plain_errors():
        clean(json.loads(sys.argv[1]))
