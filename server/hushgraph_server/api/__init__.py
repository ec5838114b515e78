"""The HTTP interface: one module of routes for users, one for analysts, one for operators."""
