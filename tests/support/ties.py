"""A graph as plain sets, for comparing with what a test wrote."""


def ties(graph):
    """Each friendship as "a-b", with the names in sorted order."""
    return {
        "-".join(sorted((graph.names[user], graph.names[friend])))
        for user in range(graph.users)
        for friend in graph.friends_of(user).tolist()
    }
