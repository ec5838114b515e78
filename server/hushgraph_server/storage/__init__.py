"""Everything that touches the database. Calls here block, so the server makes them in threads."""
