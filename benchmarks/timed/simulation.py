"""Trials beside the paper's own program, trials at scale, and one device's round 2."""

import json

import numpy as np
from markdown_table import table

import hushgraph
from hushgraph.simulation.trial import lists_of
from hushgraph_protocol import (
    FriendLists,
    KeyedRandomness,
    Settings,
    SystemRandomness,
    build,
    fix_parameters,
)
from timed.clock import (
    HUSHGRAPH,
    command,
    in_fresh_process,
    name_of,
    peak_megabytes,
    seconds,
    timer,
    write_edges,
)

TRIALS = 50
PEER_ALGORITHM = {"local-rr": 1, "local-2rounds": 3, "ranked": 3}
PEER_NOISY_MAX_DEGREE = 2


def peer(options, scratch):
    if not options.peer:
        print("No --peer was given, so there is nothing to compare with.\n")
        return

    def rows(source, protocols):
        graph = hushgraph.read_graph(source)
        path = write_edges(graph, scratch / "edges.csv", f"#nodes\n{graph.users}\nnode,node", ",")
        for stale in scratch.glob("node-order*"):
            stale.unlink()
        arguments = (graph.users, 1, PEER_NOISY_MAX_DEGREE, options.peer_trials)
        theirs = timer(options.peer, path, *arguments, PEER_ALGORITHM[protocols[0]])()
        theirs /= options.peer_trials
        for protocol in protocols:
            simulate = (HUSHGRAPH, "simulate", path, "--protocol", protocol, "--json", "--trials")
            whole = timer(*simulate, TRIALS)() / TRIALS
            alone = json.loads(command(*simulate, 5, one_core=True))["results"][0]["seconds"] / 5
            single = timer(*simulate, 1, one_core=True)()
            ours = (f"{time:.3f} s, {theirs / time:.1f}×" for time in (whole, alone, single))
            yield [name_of(source), protocol, f"{theirs:.2f} s", *ours]

    both = ["local-2rounds", "ranked"]
    work = [(source, both) for source in [*options.graphs[:-1], "ba:100000:10"]]
    header = ["Graph", "Protocol", "Peer, a trial", f"Command of {TRIALS}, a trial"]
    header += ["A trial on one core", "Command of 1, on one core"]
    table(header, (row for each in [*work, ("ba:2000:10", ["local-rr"])] for row in rows(*each)))


def _one_trial(source, protocol):
    graph = hushgraph.read_graph(source)
    took = seconds(lambda: hushgraph.simulate(graph, protocol=protocol, trials=1))
    return took, peak_megabytes()


def scale(options, scratch):
    def row(source, protocol):
        took, peak = in_fresh_process(_one_trial, source, protocol)
        return [source, protocol, f"{took:.2f} s", f"{peak:,.0f} MB"]

    work = [("ba:100000:10", "ranked"), ("ba:1000000:10", "ranked"), ("ba:10000:10", "local-rr")]
    table(["One trial, with the exact count", "Protocol", "Time", "Peak"], (row(*w) for w in work))


def _answer(parameters, download, user):
    protocol = build(parameters)
    friends = np.random.default_rng(0).choice(parameters.users, 1000, replace=False)

    def work():
        broadcast = protocol.read_broadcast(2, download.read_bytes(), user)
        protocol.report(2, FriendLists.of(user, friends), broadcast, SystemRandomness())

    return seconds(work), peak_megabytes()


def device(options, scratch):
    """The user of lowest rank, who downloads the most and has every friend above it."""
    graph = hushgraph.read_graph("ba:1000000:10")
    protocol = build(fix_parameters(Settings(), graph.users))
    broadcast = protocol.announce([protocol.report(1, lists_of(graph), None, KeyedRandomness(0))])
    user = broadcast.ranking.ranks.argmax(keepdims=True)
    download = scratch / "broadcast"
    download.write_bytes(broadcast.encode()[: broadcast.needs(user)[0]])
    took, peak = in_fresh_process(_answer, protocol.parameters, download, int(user[0]))
    size = f"{download.stat().st_size / 1e6:.1f} MB"
    table(
        ["Round 2 on a device", "Download", "Work", "Peak"],
        [["1,000 friends among 1,000,000 users", size, f"{took:.2f} s", f"{peak:.0f} MB"]],
    )
