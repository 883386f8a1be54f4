"""Running tasks on threads or a cluster, and remembering their results."""

TASK_THREADS = "foldwise-task"
