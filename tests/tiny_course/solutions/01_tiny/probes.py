import numpy as np


def train(code, means, rng):
    return code.train(means, code.Config(), rng)


def experiment(code, config, rng):
    yield {"done": 1, "pulls": config.pulls, "arm": code.train(np.arange(3), config, rng)}
