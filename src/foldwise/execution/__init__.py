"""Running tasks on threads, processes or a cluster, and remembering their results."""

import threading

TASK_THREADS = "foldwise-task"
# Set by the command. A program that imports Foldwise may have threads and state of its own.
OWN_PROCESS = threading.Event()
