"""The collector: it stores noised reports, moves studies through their rounds, and estimates.

The database holds all the state, so any number of processes can serve one study. Nothing is
imported here, so that the analyst's commands can use `admin_messages` without loading a server.
"""
