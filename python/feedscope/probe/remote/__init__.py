"""Reporting the HTTP requests of Python's clients, on which those of object stores are built."""
