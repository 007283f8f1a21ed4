"""Phones in software, which speak the protocol over real sockets."""
