"""Taking known noise back out of a distribution, by expectation maximisation (EM)."""

from hushgraph_protocol.arrays import Floats, Ints


def deconvolve(chances: Floats, seen: Ints, start: Floats, steps: int) -> Floats:
    """The share of users with each true value, improved so many times from a guess, `start`.

    `seen[j]` users sent report `j`, and the true value `i` gives it with a chance in proportion to
    `chances[i, j]`. Run to its end, EM fits the noise with spikes, so few steps are best.
    """
    shares, sent = start, seen / seen.sum()
    for _ in range(steps):
        shares = shares * (chances @ (sent / (shares @ chances)))
    return shares
