"""What the runs showed: the symptom, the failed attempts and the verdict."""
