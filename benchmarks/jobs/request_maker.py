"""Prints this thread's CPU time for each request to SERVER_URL, and the bytes that it received."""

import http.client
import os
import time

REQUESTS = 3000
connection = http.client.HTTPConnection(os.environ["SERVER_URL"].partition("//")[2])
start, received = time.thread_time(), 0
for number in range(REQUESTS):
    connection.request("GET", f"/plain/2000/{number}.jpg")
    received += len(connection.getresponse().read())
print((time.thread_time() - start) / REQUESTS, received)
