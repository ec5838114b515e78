"""One module for each protocol, with its steps in reading order."""
