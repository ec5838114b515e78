"""`hushgraph demo`: a real collector, real clients, and a page that shows who knows what.

This package is the lab, so it holds the true graph. The collector is another process, which is
told only the settings and the number of users, and is read only through its HTTP API.
"""
