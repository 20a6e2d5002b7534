"""Prints the seconds that Chronos-2 takes to predict a panel, once loaded and warm, on all cores: the median of three.

python chronos_2.py LOGS.npy
"""

import statistics
import sys
import timeit

import numpy as np
from chronos import Chronos2Pipeline

if __name__ == "__main__":
    pipeline, logs = Chronos2Pipeline.from_pretrained("amazon/chronos-2"), np.load(sys.argv[1]).astype(np.float32)
    print(statistics.median(timeit.repeat(lambda: pipeline.predict(logs[:, None], 4), number=1, repeat=4)[1:]))
