"""What any program needs: running git, trying again, and turning bytes into text."""
