"""Phones: the wire protocol, the ZeroMQ hub, and virtual phones that speak to it."""
