import math

W = {"f0": 1.0, "f1": 0.0, "colour": 0.0, "picture": 0.0}
RATE = 0.1
FIRST = {"f0": 0.4, "f1": 0.5, "colour": 0.5, "picture": 0.8}


class Confidence:
    def __init__(self):
        self.usual = {}

    def ratios(self, evidence):
        return {k: max(v, 0.01) / self.usual.get(k, FIRST[k]) for k, v in evidence.items()}

    def score(self, evidence):
        self.last = r = self.ratios(evidence)
        return min(math.prod(min(v, 1.2) ** W[k] for k, v in r.items()), 1.0)

    def learn(self, evidence):
        for k, v in evidence.items():
            v = max(v, 0.01)
            u = self.usual.get(k, min(v, FIRST[k]))
            self.usual[k] = u + RATE * (v - u)

    def restart(self, evidence):
        self.usual = {k: max(v, 0.01) for k, v in evidence.items()}
