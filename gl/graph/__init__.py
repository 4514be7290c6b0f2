"""What to compute: nodes, what each of them holds, and what it reads of its inputs."""
