"""Maintainers' tools, which rebuild the project's assets, schema and picture. Users run none."""
