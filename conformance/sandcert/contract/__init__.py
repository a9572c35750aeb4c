"""What a target implements. Imports nothing else of ours."""
