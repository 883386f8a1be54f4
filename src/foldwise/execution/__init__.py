"""Running tasks on threads or a cluster, and remembering their results."""
