"""Reads the formats whose library is Python's, for the feedscope program, in a child process.

The program's side is src/formats/python_reader.h. Nothing here is meant to be imported by users.
"""
